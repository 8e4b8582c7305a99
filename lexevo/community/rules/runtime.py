"""What translated rules call. A speaker is its position, a word is its key (concept << 32 | code),
a word class is its number, and None is −1. A list of words is an array that ends in −1s."""

import math
from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils
from numba.core.errors import TypingError
from numba.extending import intrinsic
from numba.np.arrayobj import populate_array

from lexevo.community.block import Block, class_of, put_word
from lexevo.community.coining_dates import date_of, gumbel
from lexevo.community.phases import competition
from lexevo.compiling import jit_inline, signed
from lexevo.errors import InputError
from lexevo.randomness import Key, below, draw, uniform

NOT_WHOLE = "a whole number is needed here, and this may be a fraction"
LACKING = "A compiled rule used a State, an attribute or a method that this speaker lacks."
NO_ITEMS = "A compiled rule used min, max or choice on an empty sequence."
_CODE = 0xFFFFFFFF
# The loop takes the first draws of the key that it hands a rule, as for a coinage's concept.
_UNUSED_DRAW = 2**40


@intrinsic
def new_stream(typing, bits):  # type: ignore[no-untyped-def]
    """A random stream that lives on the stack, and so usually in a register."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return cgutils.alloca_once_value(builder, values[0])

    return types.CPointer(types.uint64)(types.uint64), emit


@intrinsic
def integer(typing, value):  # type: ignore[no-untyped-def]
    """The value as an int64. As in Python, a float is refused where a whole number is needed."""
    if not isinstance(value, types.Integer | types.Boolean):
        raise TypingError(NOT_WHOLE)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return context.cast(builder, values[0], signature.args[0], types.int64)

    return types.int64(value), emit


@intrinsic
def alike(typing, numbers):  # type: ignore[no-untyped-def]
    """A tuple with its numbers cast to one type, so that it can be indexed."""
    whole = all(isinstance(kind, types.Integer | types.Boolean) for kind in numbers)
    result = types.UniTuple(types.int64 if whole else types.float64, len(numbers))

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return context.cast(builder, values[0], signature.args[0], result)

    return result(numbers), emit


@intrinsic(prefer_literal=True)
def empty_list(typing, capacity):  # type: ignore[no-untyped-def]
    """A list of words on the stack, since kernels cannot allocate. It cannot be returned."""
    kind = types.Array(types.int64, 1, "C")

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        words, length = context.make_array(kind)(context, builder), capacity.literal_value
        data = cgutils.alloca_once(builder, cgutils.intp_t, length)
        cgutils.memset(builder, data, cgutils.intp_t(8 * length), 0xFF)
        shape, size = [cgutils.intp_t(length)], cgutils.intp_t(8)
        populate_array(words, data, shape, strides=[size], itemsize=size, meminfo=None)
        return words._getvalue()

    return kind(capacity), emit


@jit_inline
def next_bits(stream: Any) -> Key:
    stream[0] = draw(stream[0], signed(_UNUSED_DRAW))
    return stream[0]


@jit_inline
def random(stream: Any) -> float:
    return uniform(next_bits(stream))


@jit_inline
def random_between(stream: Any, low: float, high: float) -> float:
    return low + (high - low) * random(stream)


@jit_inline
def random_integer(stream: Any, low: int, high: int) -> int:
    if not 0 < high - low <= _CODE:
        raise InputError("A compiled rule drew from an empty range or list, or one of over 2³².")
    return low + signed(below(next_bits(stream), high - low))


@jit_inline
def random_exponential(stream: Any, scale: float) -> float:
    return -scale * math.log(1 - random(stream))


@jit_inline
def random_normal(stream: Any, mean: float, spread: float) -> float:
    radius = math.sqrt(random_exponential(stream, 2.0))
    return mean + spread * radius * math.cos(2 * math.pi * random(stream))


@jit_inline
def random_binomial(stream: Any, trials: int, chance: float) -> int:
    if trials < 0 or not 0 <= chance <= 1:
        raise ValueError("A compiled rule drew a binomial with n < 0, or p outside 0 to 1.")
    successes = 0
    for _ in range(trials):
        successes += random(stream) < chance
    return successes


@jit_inline
def random_poisson(stream: Any, mean: float) -> int:
    if not 0 <= mean < math.inf:
        raise ValueError("A compiled rule drew a Poisson number whose mean is not 0 or more.")
    events, elapsed = 0, random_exponential(stream, 1.0)
    while elapsed < mean:
        events, elapsed = events + 1, elapsed + random_exponential(stream, 1.0)
    return events


@jit_inline
def checked_choice(place: int, total: float, weights: int, items: int) -> int:
    if weights != items or not 0 < total < math.inf:
        raise ValueError("In a compiled rule, choices needs a weight for each item, not all zero.")
    return place


@jit_inline
def in_domain(result: float) -> float:
    """Where Python's math raises, Numba's gives NaN or −inf."""
    if not result > -math.inf:
        raise ValueError("A compiled rule met a math domain error, such as the logarithm of zero.")
    return result


@jit_inline
def assigned(has_value: bool) -> bool:
    if not has_value:
        raise UnboundLocalError("A compiled rule used a variable that was not given a value.")
    return True


@jit_inline
def declaring(block: Block, speaker: int, classes: tuple[int, ...]) -> int:
    if block.traits[speaker].speaker_class not in classes:
        raise AttributeError(LACKING)
    return speaker


@jit_inline
def holder(places: np.ndarray, speaker: int) -> int:
    if places[speaker] < 0:
        raise AttributeError(LACKING)
    return places[speaker]


@jit_inline
def entry_for(places: np.ndarray, name: int) -> int:
    if not 0 <= name < len(places) or places[name] < 0:
        raise KeyError("A compiled rule looked up a name that its dictionary lacks.")
    return places[name]


@jit_inline
def class_named(block: Block, text: int) -> int:
    if not 0 <= text < len(block.classes):
        raise InputError("A compiled rule named a word class that does not exist.")
    return signed(text)


@jit_inline
def second(first: Any, value: Any) -> Any:
    """Run the first expression for its effect."""
    return value


@jit_inline
def present(value: int) -> int:
    if value < 0:
        raise InputError("A compiled rule used None as a word or a speaker.")
    return value


@jit_inline
def position(index: int, length: int) -> int:
    if not -length <= index < length:
        raise IndexError("A compiled rule used an index that is out of range.")
    return signed(index + length if index < 0 else index)


@jit_inline
def concept_number(block: Block, concept: int) -> int:
    if not 0 <= concept < len(block.words):
        raise InputError("A compiled rule used a concept that does not exist.")
    return signed(concept)


@jit_inline
def whole(value: Any) -> int:
    if value != signed(value):
        raise InputError(
            "A compiled rule put a fraction in a State of whole numbers. Declare it as State(0.0)."
        )
    return signed(value)


@jit_inline
def truth_value(value: Any) -> bool:
    if value != 0 and value != 1:
        raise InputError("A compiled rule put a number where only True or False can go.")
    return value != 0


@jit_inline
def finite(value: Any) -> float:
    if not math.isfinite(value):
        raise InputError("A score, a weight or a setting must be a finite number.")
    return float(value)


@jit_inline
def word_of(block: Block, speaker: int, concept: int) -> int:
    return concept << 32 | signed(block.words[np.uint64(concept), np.uint64(speaker)])


@jit_inline
def code_for(word: int, concept: int) -> int:
    if word >> 32 != concept:
        raise InputError("A compiled rule gave None, or a word for another concept.")
    return word & _CODE


@jit_inline
def set_word(block: Block, speaker: int, concept: int, word: int) -> None:
    put_word(block, speaker, concept, code_for(word, concept))


@jit_inline
def born(block: Block, word: int) -> int:
    return date_of(block, word >> 32, word & _CODE)[0]


@jit_inline
def aptness(block: Block, word: int) -> float:
    salt = date_of(block, word >> 32, word & _CODE)[1]
    return block.facts[0].aptness * gumbel(word >> 32, word & _CODE, salt)


@jit_inline
def violation_rate(block: Block, speaker: int) -> float:
    count = 0
    for concept in range(len(block.words)):
        count += block.classes[class_of(block, signed(block.words[concept, speaker]))].violates
    return count / len(block.words)


@jit_inline
def compete(block: Block, stream: Any, speaker: int, concept: int, word: int) -> bool:
    code = code_for(word, concept)
    return competition.compete(block, speaker, concept, code, next_bits(stream))


@jit_inline
def coin(block: Block, stream: Any, speaker: int, concept: int) -> int:
    code = competition.offer_coinage(block, speaker, concept, next_bits(stream))
    return code if code == competition.NO_WORD else concept << 32 | code


@jit_inline
def new_word(block: Block, concept: int, number: int) -> int:
    if not block.classes[number].chance:
        raise InputError("A compiled rule asked for a word of a class that no compound can have.")
    return concept << 32 | competition.new_word(block, concept, number, signed(-1), np.bool_(True))


@jit_inline
def tie_count(block: Block, starts: np.ndarray, speaker: int) -> int:
    """`starts` is empty in a complete network."""
    return starts[speaker + 1] - starts[speaker] if len(starts) else block.facts[0].size - 1


@jit_inline
def tie(starts: np.ndarray, others: np.ndarray, speaker: int, index: int) -> int:
    return signed(others[starts[speaker] + index]) if len(starts) else index + (index >= speaker)


@jit_inline
def list_length(words: np.ndarray) -> int:
    length = 0
    while length < len(words) and words[length] >= 0:
        length += 1
    return length


@jit_inline
def list_has(words: np.ndarray, index: int) -> bool:
    return index < len(words) and words[index] >= 0


@jit_inline
def list_append(words: np.ndarray, word: int) -> int:
    length = list_length(words)
    if length == len(words):
        raise InputError("A list of words is full. Raise the capacity of its State.")
    words[length] = present(word)
    return -1


@jit_inline
def list_clear(words: np.ndarray) -> int:
    for index in range(list_length(words)):
        words[index] = -1
    return -1


@jit_inline
def list_pop(words: np.ndarray, index: int) -> int:
    length = list_length(words)
    index = position(index, length)
    word = words[index]
    for later in range(index + 1, length):
        words[later - 1] = words[later]
    words[length - 1] = -1
    return word


@jit_inline
def list_index(words: np.ndarray, word: int) -> int:
    for index in range(list_length(words)):
        if words[index] == word:
            return index
    raise ValueError("A compiled rule looked for a word that is not in the list.")


@jit_inline
def list_remove(words: np.ndarray, word: int) -> int:
    list_pop(words, list_index(words, word))
    return -1


@jit_inline
def list_count(words: np.ndarray, word: int) -> int:
    count = 0
    for index in range(list_length(words)):
        count += words[index] == word
    return count


@jit_inline
def list_copy(words: np.ndarray, source: np.ndarray) -> int:
    length = list_length(source)
    if length > len(words):
        raise InputError("A list of words is full. Raise the capacity of its State.")
    for index in range(max(length, list_length(words))):
        words[index] = source[index] if index < length else -1
    return -1
