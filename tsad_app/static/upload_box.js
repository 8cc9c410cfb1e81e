// The browser's half of uploads.upload_box: sends each chosen or dropped file, and reports its ticket.

const make = (tag, properties) => Object.assign(document.createElement(tag), properties);

class UploadBox {
  constructor(parent, data) {
    this.files = data.files.filter((file) => file.ticket);
    const input = make("input", { type: "file", multiple: data.several, ariaLabel: data.label });
    input.onchange = () => {
      this.add([...input.files]);
      input.value = "";
    };
    const zone = make("label", { className: "zone" });
    const [choose, drop] = data.several ? ["Choose files", "or drop them here"] : ["Choose a file", "or drop it here"];
    zone.append(input, make("b", { textContent: choose }), make("small", { textContent: drop }));
    this.list = make("ul");
    this.root = parent.appendChild(make("div", { className: "tsad-upload" }));
    this.root.append(zone, this.list);
    this.root.ondragover = (event) => event.preventDefault();
    this.root.ondrop = (event) => {
      event.preventDefault();
      this.add([...event.dataTransfer.files]);
    };
    this.draw();
  }

  add(chosen) {
    if (!chosen.length) return;
    if (!this.data.several) this.files.forEach((file) => this.remove(file));
    this.files.push(...chosen.slice(0, this.data.several ? undefined : 1).map((content) => this.send(content)));
    this.report();
  }

  send(content) {
    const file = { name: content.name, ticket: null };
    if (content.size > this.data.mostBytes) return { ...file, error: this.data.tooLarge };
    const request = (file.request = new XMLHttpRequest());
    file.bar = make("progress", { max: content.size || 1, value: 0 });
    request.upload.onprogress = ({ loaded }) => (file.bar.value = loaded);
    request.onloadend = () => {
      if (request.status === 200) file.ticket = request.responseText;
      else file.error = `It did not arrive. ${request.status === 422 ? request.responseText : "Choose it again."}`;
      this.report();
    };
    request.open("PUT", "tsad/upload");
    request.send(content);
    return file;
  }

  remove(file) {
    this.files = this.files.filter((other) => other !== file);
    file.request?.abort();
    this.report();
  }

  report() {
    this.setStateValue("files", this.files.map(({ name, ticket }) => ({ name, ticket })));
    this.draw();
  }

  draw() {
    const row = (file) => {
      const item = make("li");
      item.append(make("span", { textContent: file.name }));
      if (file.error) item.append(make("em", { role: "alert", textContent: file.error }));
      else if (!file.ticket) item.append(file.bar);
      const onclick = () => this.remove(file);
      item.append(make("button", { textContent: "×", ariaLabel: `Remove ${file.name}`, onclick }));
      return item;
    };
    this.list.replaceChildren(...this.files.map(row));
    this.root.ariaBusy = String(this.files.some((file) => !file.ticket && !file.error));
  }
}

export default function ({ parentElement, data, setStateValue }) {
  const box = (parentElement.tsadUpload ??= new UploadBox(parentElement, data));
  Object.assign(box, { data, setStateValue });
  return () => {
    box.root.remove();
    delete parentElement.tsadUpload;
  };
}
