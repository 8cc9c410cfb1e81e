"""A trained dense network in NumPy: scoring needs no torch, and one row takes microseconds."""

import numpy as np

LEAK = 0.2

Layer = dict[str, np.ndarray]  # "weight" (inputs, outputs) and "bias", with batch norm folded in


def activations(layers: list[Layer], inputs: np.ndarray) -> list[np.ndarray]:
    """The inputs, then each layer's output. The last layer has no activation function."""
    outputs = [inputs]
    for layer in layers:
        output = outputs[-1] @ layer["weight"]
        output += layer["bias"]
        outputs.append(output if layer is layers[-1] else np.maximum(output, LEAK * output, out=output))
    return outputs
