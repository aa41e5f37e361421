"""Rewrites of the published ONNX graphs into ones that onnxruntime loads and runs fast.

Raise `runtime.RECIPE` with any change here, so that cached graphs are prepared again.
"""
