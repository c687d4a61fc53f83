"""Python tools of ascend-mlir."""
