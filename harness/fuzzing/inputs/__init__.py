"""From a JSON Schema to labelled arguments: valid, invalid by one fault, or malformed. Nothing here calls a tool."""
