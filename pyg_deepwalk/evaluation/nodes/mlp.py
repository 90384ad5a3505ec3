"""A perceptron of one hidden layer that stops early, on few nodes or many."""

import math
from collections.abc import Iterator

import numpy as np
from scipy.special import expit

from pyg_deepwalk.evaluation.nodes.splits import at_most, hold_out

HIDDEN_UNITS = 256
LEARNING_RATE = 3e-3
PENALTY = 0.1
# A round is an epoch, or on many nodes a part of one. The weights are averaged after each.
MAX_ROUNDS = 60
MAX_STEPS_PER_ROUND = 64
MAX_STEPS = 2500
# Small training sets get smaller batches, so that an epoch is always worth judging.
MIN_STEPS_PER_EPOCH = 16
MIN_NODES_TO_STOP_EARLY = 500
MAX_NODES_ASIDE = 4000
# Nodes are predicted in blocks, which stay in the cache and bound the memory for many classes.
_BLOCK = 1024
# Less likely classes count as this unlikely. Subnormal numbers are slow on many processors.
_LEAST_LOG = -30


class MLP:
    """The model and the Adam step of scikit-learn's perceptron, with averaged weights.

    ``benchmarks/libraries.py`` compares the two.
    """

    def __init__(self, seed: int) -> None:
        self.seed = seed

    def fit(self, x: np.ndarray, y: np.ndarray) -> "MLP":
        """Trains until a tenth of the training nodes, kept aside, stops improving."""
        rng, rows = np.random.default_rng(self.seed), np.arange(len(y))
        self.classes, strata, outputs = None, np.zeros(len(y), int), y[0].size
        if y.dtype.kind == "i":
            self.classes, strata = np.unique(y, return_inverse=True)
            outputs = len(self.classes)
        targets = y if self.classes is None else strata
        self.shapes = (HIDDEN_UNITS, x.shape[1]), (outputs, HIDDEN_UNITS)
        train, aside = hold_out(rows, strata, 0.9, rng)
        if len(y) < MIN_NODES_TO_STOP_EARLY or not len(aside):
            *_, self.weights = self._rounds(x, targets, rows, rng)
            return self
        aside = at_most(MAX_NODES_ASIDE, aside, rng)
        x_aside, y_aside = x[aside], y[aside]
        patience = (4 if len(aside) > 1000 else 10) * len(train)
        least, waited = np.inf, 0
        for self.weights in self._rounds(x, targets, train, rng):  # noqa: B020
            waited += min(len(train), MAX_STEPS_PER_ROUND * _batch_size(len(train)))
            if (error := _error(self.predict(x_aside), y_aside)) < least:
                least, waited, best = error, 0, self.weights
            elif waited >= patience:
                break
        self.weights = best
        return self

    def predict(self, x: np.ndarray) -> np.ndarray:
        """Returns a class or a number for each row, or for several labels the log-odds of each."""
        blocks = np.split(x, range(_BLOCK, len(x), _BLOCK))
        scores = (self._forward(self.weights, rows)[1] for rows in blocks)
        if self.classes is not None:
            return self.classes[np.concatenate([each.argmax(axis=0) for each in scores])]
        guess = np.concatenate([each.T for each in scores])
        return guess[:, 0] if guess.shape[1] == 1 else guess

    def _rounds(
        self, x: np.ndarray, y: np.ndarray, rows: np.ndarray, rng: np.random.Generator
    ) -> Iterator[np.ndarray]:
        """Yields the averaged weights after each round."""
        parts = [rng.uniform(-1, 1, a * (b + 1)) * math.sqrt(6 / (a + b)) for a, b in self.shapes]
        average = np.concatenate(parts, dtype=np.float32)
        weights, gradient, *_ = state = np.zeros((4, len(average)), np.float32)
        weights += average
        size, step, waiting = _batch_size(len(rows)), 0, rows[:0]
        for number in range(1, MAX_ROUNDS + 1):
            if len(waiting) < size * MAX_STEPS_PER_ROUND:
                waiting = rng.permutation(rows)
            taken, waiting = np.split(waiting, [size * MAX_STEPS_PER_ROUND])
            for batch in np.array_split(taken, -(-len(taken) // size)):
                step += 1
                self._backward(weights, x[batch], y[batch], gradient)
                _adam(state, step, len(batch))
            state[np.abs(state) < 1e-20] = 0  # Idle units would decay to slow, subnormal numbers.
            average = average + max(0.3, 1 / number) * (weights - average)
            yield average
            if step >= MAX_STEPS:
                return

    def _layers(self, flat: np.ndarray) -> list[np.ndarray]:
        """Returns views of the first matrix, its bias, the second matrix and its bias."""
        views, start = [], 0
        for rows, columns in self.shapes:
            for width in (columns, 1):
                views.append(flat[start : (start := start + rows * width)].reshape(rows, width))
        return views

    def _forward(self, weights: np.ndarray, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        first, first_bias, second, second_bias = self._layers(weights)
        hidden = first @ x.T
        hidden += first_bias
        np.maximum(hidden, np.zeros_like(hidden[0]), out=hidden)  # Quicker than with a scalar.
        scores = second @ hidden
        scores += second_bias
        return hidden, scores

    def _backward(self, weights: np.ndarray, x: np.ndarray, y: np.ndarray, out: np.ndarray) -> None:
        """Writes the gradient of the summed loss and the penalty to ``out``."""
        first, _, second, _ = self._layers(weights)
        hidden, outer = self._forward(weights, x)
        _to_gradient(outer, y)
        inner = second.T @ outer
        inner *= hidden > 0
        gradients, ones = self._layers(out), np.ones((len(x), 1), np.float32)
        for i, (matrix, delta, inputs) in enumerate([(first, inner, x), (second, outer, hidden.T)]):
            np.matmul(delta, inputs, out=gradients[2 * i])
            gradients[2 * i] += PENALTY * matrix
            np.matmul(delta, ones, out=gradients[2 * i + 1])


def _to_gradient(scores: np.ndarray, y: np.ndarray) -> None:
    """Overwrites the scores with the gradient of the summed loss.

    Args:
        scores: ``[outputs, nodes]``.
        y: Class numbers for a softmax, 0/1 rows for a sigmoid on each label, or floats.
    """
    if y.dtype.kind == "f":
        scores -= y
    elif y.ndim == 2:
        sign = 1 - 2 * y.T.astype(np.float32, order="C")
        odds = np.exp(np.clip(scores * sign, _LEAST_LOG, -_LEAST_LOG))
        np.divide(sign * odds, 1 + odds, out=scores)
    else:
        scores -= scores.max(axis=0)
        scores *= 1 / np.exp(np.maximum(scores, _LEAST_LOG, out=scores), out=scores).sum(axis=0)
        scores[y, np.arange(len(y))] -= 1


def _adam(state: np.ndarray, step: int, batch_size: int) -> None:
    """The two moments are kept as decaying sums, which saves passes over them."""
    weights, gradient, mean, square = state
    mean *= 0.9
    mean += gradient
    square *= 0.999
    square += np.square(gradient, out=gradient)
    count, squares = (1 - 0.9**step) / 0.1, math.sqrt((1 - 0.999**step) / 0.001)
    move = np.sqrt(square, out=gradient)
    move += 1e-8 * batch_size * squares
    np.divide(mean, move, out=move)
    move *= LEARNING_RATE * squares / count
    weights -= move


def _batch_size(num_nodes: int) -> int:
    return min(max(num_nodes // MIN_STEPS_PER_EPOCH, 16), 256)


def _error(guess: np.ndarray, y: np.ndarray) -> float:
    if y.dtype.kind == "i":
        return float(np.mean(guess != y))
    return float(np.mean(((expit(guess) if y.ndim == 2 else guess) - y) ** 2))
