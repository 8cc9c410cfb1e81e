"""The dashboard and the `tsad` command."""
