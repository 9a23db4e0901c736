"""The workbench: a local web application over a graph and a model, or over saved results."""
