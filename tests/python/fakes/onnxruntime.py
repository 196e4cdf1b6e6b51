"""Stands in for ONNX Runtime. It computes nothing."""

import numpy as np


class InferenceSession:
    def __init__(self, path):
        self._model_path = path

    def run(self, output_names, input_feed):
        return [np.zeros((1, 5, 1600), np.float32)]
