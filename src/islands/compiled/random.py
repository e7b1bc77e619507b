"""Random streams: SplitMix64 (Steele, Lea and Flood, 2014), whose whole state is one counter.

A draw steps the counter and scrambles it. The n-th draw depends on the counter alone, so a loop of
draws vectorises, and a stream is saved as an array of one number.
"""

import numpy as np
from numba import carray

from islands.arrays import Array, Indices, Stream
from islands.compiled.kernels import helper, kernel
from islands.compiled.numba_internals.generator import generator_maker

# The counter's step: 2**64 over the golden ratio. It is odd, so the counter visits every value.
_GAMMA = np.uint64(0x9E3779B97F4A7C15)


def new_stream(seed: int, *path: int) -> Stream:
    """One of a seed's independent streams. The `path` says which, such as an island's number."""
    sequence = np.random.SeedSequence(seed, spawn_key=path)
    return sequence.generate_state(1, np.uint64).astype(np.uint64)


def generator(rng: Stream) -> np.random.Generator:
    """A NumPy generator that is seeded from the stream, which moves on by one draw."""
    seed = rng.copy()
    rng += _GAMMA
    return np.random.Generator(np.random.SFC64(seed))


@helper
def scramble(z: np.uint64) -> np.uint64:
    """SplitMix64's output function, in which each bit of the input affects all of the output."""
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return z ^ (z >> np.uint64(31))


@helper
def bits(rng: Stream) -> np.uint64:
    """The next 64 random bits."""
    rng[0] += _GAMMA
    return scramble(rng[0])


@helper
def _fraction(word: np.uint64) -> float:
    """In [0, 1), from the top 53 bits, which is all that a float holds."""
    return np.int64(word >> np.uint64(11)) * 2.0**-53


@helper
def uniform(rng: Stream) -> float:
    """Uniform in [0, 1)."""
    return _fraction(bits(rng))


# For kernels: generator_on(stream) draws from the stream itself, which must outlast it.
generator_on = generator_maker(
    next_uint64=lambda counter: bits(carray(counter, 1)),
    next_uint32=lambda counter: np.uint32(bits(carray(counter, 1)) >> np.uint64(32)),
    next_double=lambda counter: uniform(carray(counter, 1)),
)


@helper
def below(count: int, rng: Stream) -> int:
    """Uniform over the whole numbers from 0 to `count - 1`."""
    return int(uniform(rng) * count)


@helper
def other_than(taken: int, count: int, rng: Stream) -> int:
    """Uniform over the numbers below `count` other than `taken`, or 0 if there are no others."""
    drawn = below(count - 1, rng)
    return min(drawn + (drawn >= taken), count - 1)


@kernel
def normal(rng: Stream) -> float:
    """A standard normal draw, by Kinderman and Monahan's ratio of uniforms.

    If (u, v) is uniform over the region where v² <= -4 u² ln u, then v / u is normal. Leva (1992)
    fits one ellipse just within that region and one just around it, so that only a point between
    the two needs the logarithm. The constants are his.
    """
    while True:
        u = 1.0 - uniform(rng)
        v = 1.7156 * (uniform(rng) - 0.5)
        x = u - 0.449871
        y = abs(v) + 0.386595
        ellipse = x * x + y * (0.196 * y - 0.25472 * x)
        if ellipse < 0.27597:
            return v / u
        if ellipse <= 0.27846 and v * v <= -4.0 * u * u * np.log(u):
            return v / u


@kernel
def fill_bits(words: Stream, rng: Stream) -> None:
    """Fills `words` with the draws that `bits` would give, in a loop that vectorises."""
    counter = rng[0]
    for k in range(words.size):
        counter += _GAMMA
        words[k] = scramble(counter)
    rng[0] = counter


@kernel(borrows=True)
def fill_below(numbers: Indices, count: int, rng: Stream) -> None:
    """Fills `numbers` with the draws that `below` would give, in a loop that vectorises."""
    counter = rng[0]
    for k in range(numbers.size):
        counter += _GAMMA
        numbers[k] = int(_fraction(scramble(counter)) * count)
    rng[0] = counter


@kernel(borrows=True)
def shuffle(items: Array, rng: Stream) -> None:
    """Fisher and Yates's shuffle, in place: each position takes one of the items not yet placed."""
    counter = rng[0]
    word = np.uint64(0)
    for placed in range(items.size - 1):
        if placed % 2:  # a draw serves twice, by its halves
            word <<= np.uint64(32)
        else:
            counter += _GAMMA
            word = scramble(counter)
        left = np.uint64(items.size - placed)
        other = (word >> np.uint64(32)) * left >> np.uint64(32)
        last = left - np.uint64(1)
        items[last], items[other] = items[other], items[last]
    rng[0] = counter


@kernel
def distinct(chosen: Array, count: int, rng: Stream) -> None:
    """Fills `chosen` with different numbers below `count`, by Floyd's sampling.

    Each draw is from a range that is one longer than the last. A number that is already taken
    gives way to the top of the range, which cannot be. Every set is equally likely, but not every
    order.
    """
    for k in range(chosen.size):
        top = count - chosen.size + k
        drawn = below(top + 1, rng)
        repeated = False
        for earlier in range(k):
            repeated |= chosen[earlier] == drawn
        chosen[k] = top if repeated else drawn
