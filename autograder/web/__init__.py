"""The LTI 1.3 tool. `server.serve` puts it together; `tool.Tool` is what its pages work with."""
