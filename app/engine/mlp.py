"""A perceptron with one hidden layer and a linear skip, w·x + v·relu(Ax + b), fitted to rank."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from app.engine.arrays import Floats, Longs
from app.engine.jit import kernel
from app.engine.simd import WIDTH, broadcast, load, store

PADDING = -1e4
"""The offset of a place in a `Batch` that holds no candidate."""
_MINIBATCH = 32


class Mlp(NamedTuple):
    linear: Floats
    hidden: Floats
    """A row for each hidden unit. There may be none."""
    bias: Floats
    output: Floats


@dataclass(frozen=True)
class Batch:
    """Training data for a sampled softmax. The axes are query, candidate and feature."""

    features: Floats
    labels: Floats
    """How much each candidate counts as a positive."""
    offsets: Floats
    """The log of how many candidates each sampled one stands for (the logQ correction)."""
    users: Longs
    """Whose query each one is."""

    def __len__(self) -> int:
        return len(self.users)

    def effective_size(self, queries: Longs) -> int:
        """How many queries of equal weight would say as much as these (Kish's formula)."""
        weights = self.labels.sum(axis=1, dtype=np.float64)[queries]
        return round(float(weights.sum() ** 2 / (weights @ weights))) if weights.any() else 0


def linear_mlp(weights: Floats) -> Mlp:
    nothing = np.zeros(0, np.float32)
    return Mlp(weights, np.zeros((0, len(weights)), np.float32), nothing, nothing)


def ensemble(members: list[Mlp]) -> Mlp:
    """One wide perceptron whose score is the mean of the members' scores."""
    return Mlp(
        linear=np.mean([member.linear for member in members], axis=0),
        hidden=np.concatenate([member.hidden for member in members]),
        bias=np.concatenate([member.bias for member in members]),
        output=np.concatenate([member.output for member in members]) / len(members),
    )


@kernel
def predict(mlp: Mlp, features: Floats) -> Floats:
    """The score of each column of `features`. The hidden units must come in fours."""
    linear, hidden, bias, output = mlp
    width, count = features.shape
    scores, units = np.zeros(count, np.float32), np.empty((len(hidden), count), np.float32)
    for n in range(0, count, WIDTH):
        left, total = count - n, broadcast(0)
        for f in range(width):
            total += broadcast(linear[f]) * load(features, f * count + n, left)
        store(scores, n, left, total)
        for h in range(0, len(hidden), 4):
            a = b = c = d = broadcast(0)
            for f in range(width):
                x = load(features, f * count + n, left)
                a += broadcast(hidden[np.uintp(h), f]) * x
                b += broadcast(hidden[np.uintp(h + 1), f]) * x
                c += broadcast(hidden[np.uintp(h + 2), f]) * x
                d += broadcast(hidden[np.uintp(h + 3), f]) * x
            at = h * count + n
            store(units, at, left, a)
            store(units, at + count, left, b)
            store(units, at + 2 * count, left, c)
            store(units, at + 3 * count, left, d)
    for h in range(len(hidden)):
        shift, weight = bias[h], output[h]
        for n in range(count):
            value = units[h, n] + shift
            scores[n] += weight * (value if value > 0 else np.float32(0))
    return scores


def fit_mlp(
    batch: Batch,
    queries: Longs,
    defaults: Floats,
    units: int,
    steps: int,
    penalty: float,
    seed: int,
) -> Mlp:
    """Minimise the softmax loss of the batch's `queries` by Adam, from linear weights `defaults`.

    An L2 `penalty` that fades as 1/queries holds the weights near their start, so a few queries
    change little, and a feature that never varies keeps its default weight.
    """
    rng = np.random.default_rng(seed)
    width = len(defaults)
    some = queries[:: len(queries) // 300 + 1]
    sample = batch.features[some][batch.offsets[some] > PADDING].astype(np.float64)
    mean, deviation = sample.mean(axis=0).astype(np.float32), sample.std(axis=0).astype(np.float32)
    # The floor keeps standardising from blowing up a feature that is nearly always zero.
    scale = np.where(deviation > 1e-5, 1 / np.maximum(deviation, 0.1), 0).astype(np.float32)

    # Each row holds a unit's weights on standardised features, its bias and its output weight.
    # The first row is what the linear part adds to `defaults`.
    weights = np.zeros((1 + units, width + 2), np.float32)
    weights[1:, :width] = rng.normal(0, 0.7 * width**-0.5, (units, width))
    weights[1:, -1] = rng.normal(0, 0.05, units)

    def unscaled() -> Mlp:
        plain = weights[:, :width] * scale
        bias = weights[1:, width] - plain[1:] @ mean
        return Mlp(defaults + plain[0], plain[1:], bias, weights[1:, -1].copy())

    labels = batch.labels / batch.labels.sum(axis=1).mean() / _MINIBATCH
    penalty /= batch.effective_size(queries)
    momentum, second_moment = np.zeros_like(weights), np.zeros_like(weights)
    epochs = [rng.permutation(queries) for _ in range(steps * _MINIBATCH // len(queries) + 1)]
    minibatches = np.concatenate(epochs)[: steps * _MINIBATCH].reshape(steps, _MINIBATCH)
    for step, rows in enumerate(minibatches, 1):
        gradient = _gradient(unscaled(), batch.features[rows], labels[rows], batch.offsets[rows])
        gradient[:, :width] = (gradient[:, :width] - gradient[:, width, None] * mean) * scale
        gradient += penalty * weights
        momentum += 0.1 * (gradient - momentum)
        second_moment += 0.01 * (gradient * gradient - second_moment)
        rate = (0.015 if units else 0.04) * (1 - step / (steps + 1))
        rate *= (1 - 0.99**step) ** 0.5 / (1 - 0.9**step)
        weights -= rate * momentum / (np.sqrt(second_moment) + 1e-6)
    return unscaled()


def _forward(mlp: Mlp, rows: Floats, offsets: Floats) -> tuple[Floats, Floats]:
    """The hidden units' values, and the softmax of each query."""
    units = rows @ mlp.hidden.T
    _activate(units, mlp.bias)
    scores = (rows @ mlp.linear + units @ mlp.output).reshape(offsets.shape) + offsets
    odds = np.exp(np.maximum(scores - scores.max(axis=1, keepdims=True), -30))
    return units, odds / odds.sum(axis=1, keepdims=True)


def _gradient(mlp: Mlp, features: Floats, labels: Floats, offsets: Floats) -> Floats:
    """The gradient of −Σ label·log softmax(score + offset), laid out as `fit_mlp`'s weights."""
    rows = features.reshape(-1, features.shape[2])
    units, shares = _forward(mlp, rows, offsets)
    error = (shares * labels.sum(axis=1, keepdims=True) - labels).ravel()
    gradient = np.zeros((1 + len(mlp.bias), rows.shape[1] + 2), np.float32)
    gradient[0, :-2] = error @ rows
    gradient[1:, -2:] = _pass_back(error, units).T
    gradient[1:, :-2] = units.T @ rows
    gradient[1:, :-1] *= mlp.output[:, None]
    return gradient


@kernel
def _activate(units: Floats, bias: Floats) -> None:
    for n in range(len(units)):
        for h in range(len(bias)):
            units[n, h] = max(units[n, h] + bias[h], np.float32(0))


@kernel
def _pass_back(error: Floats, units: Floats) -> Floats:
    """Replace each active unit by its row's error. Gives the sums of error and of error·unit."""
    sums = np.zeros((2, units.shape[1]), np.float32)
    for n in range(len(units)):
        for h in range(units.shape[1]):
            sums[1, h] += error[n] * units[n, h]
            units[n, h] = error[n] * np.float32(units[n, h] > 0)
            sums[0, h] += units[n, h]
    return sums
