"""Calls in a compiled rule: the built-in rules, random numbers, and users' own functions."""

import ast
import inspect
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from lexevo.community.rules.marking import is_marked, names_used_by
from lexevo.community.rules.objects import Objects
from lexevo.community.rules.program import (
    NONE,
    Kind,
    NeedsPython,
    Refusal,
    Value,
    described,
    outside,
    unified,
)
from lexevo.community.speaker import BUILT_IN_RULES, RULES, Speaker

# For each generator's method: its parameters with their defaults, and its code.
_RANDOM: dict[tuple[str, str], tuple[dict[str, Any], str]] = {
    ("rng", "random"): ({}, "random(stream)"),
    ("rng", "uniform"): ({"low": 0.0, "high": 1.0}, "random_between(stream, {}, {})"),
    ("rng", "integers"): (
        {"low": None, "high": None},
        "random_integer(stream, integer({}), integer({}))",
    ),
    ("rng", "normal"): ({"loc": 0.0, "scale": 1.0}, "random_normal(stream, {}, {})"),
    ("rng", "standard_normal"): ({}, "random_normal(stream, 0.0, 1.0)"),
    ("rng", "exponential"): ({"scale": 1.0}, "random_exponential(stream, {})"),
    ("rng", "binomial"): ({"n": None, "p": None}, "random_binomial(stream, integer({}), {})"),
    ("rng", "poisson"): ({"lam": 1.0}, "random_poisson(stream, {})"),
    ("random", "random"): ({}, "random(stream)"),
    ("random", "uniform"): ({"a": None, "b": None}, "random_between(stream, {}, {})"),
    ("random", "randrange"): (
        {"start": None, "stop": None},
        "random_integer(stream, integer({}), integer({}))",
    ),
    ("random", "randint"): (
        {"a": None, "b": None},
        "random_integer(stream, integer({}), integer({}) + 1)",
    ),
    ("random", "gauss"): ({"mu": 0.0, "sigma": 1.0}, "random_normal(stream, {}, {})"),
    ("random", "expovariate"): ({"lambd": 1.0}, "random_exponential(stream, 1 / {})"),
}
# For each method of a list of words: its argument, its result, and whether it changes the list.
_OF_A_LIST = {
    "append": (Kind.WORD, Kind.NONE, True),
    "remove": (Kind.WORD, Kind.NONE, True),
    "clear": (None, Kind.NONE, True),
    "pop": (Kind.NUMBER, Kind.WORD, True),
    "index": (Kind.WORD, Kind.NUMBER, False),
    "count": (Kind.WORD, Kind.NUMBER, False),
}
_OF_NUMBERS = (abs, min, max, int, float, round)
# By function and number of arguments, those that Numba lacks or that mean something else there.
_REWRITTEN: dict[tuple[Any, int], str] = {
    (pow, 2): "(float({}) ** {})",
    (np.clip, 3): "min(max({}, {}), {})",
    (math.log, 2): "(in_domain(math.log({})) / in_domain(math.log({})))",
    **{
        (getattr(math, name), 1): f"in_domain(math.{name}({{}}))"
        for name in ("log", "log2", "log10", "log1p", "sqrt", "asin", "acos", "acosh", "atanh")
    },
}
_NO_PLACE = ""


def _talk_to(self: Any, hearer: Any, concept: int) -> None:
    """`Speaker.talk_to`, without its shortcut to the word."""
    hearer.hear(concept, self.lexicon[concept])


class Calls(Objects):
    def translate_function(self, function: Any, arguments: dict[str, Value]) -> Value:
        raise NotImplementedError

    def once(self, value: Value, use: Callable[[Value], Value]) -> Value:
        """`use` may repeat the value's code, which is still run only once."""
        if value.code.isidentifier() or value.code == "-1":
            return use(value)
        name = self.program.new_name("once")
        used = use(value._replace(code=name))
        # Numba mishandles :=, so the value becomes the argument of a function.
        nodes = list(ast.walk(ast.parse(used.code)))
        called = {node.func for node in nodes if isinstance(node, ast.Call)}
        names = {node.id for node in nodes if isinstance(node, ast.Name) and node not in called}
        free = sorted(names - {name, "block", "own", "stream", "math", "np"})
        call = self.program.define("once", [name, *free], [(f"return {used.code}", _NO_PLACE)])
        return used._replace(code=f"{', '.join([call, value.code, *free])})")

    def call(self, callee: Value, arguments: list[Value], keywords: dict[str, Value]) -> Value:
        if callee.kind is Kind.METHOD:
            owner, name = callee.detail
            if owner.kind is Kind.SPEAKER:
                return self.call_method(owner, name, arguments, keywords)
            if owner.kind is Kind.RANDOM:
                return self._draw(owner.detail, name, arguments, keywords)
            return self._of_list(owner, name, arguments, keywords)
        function = self.function_of(callee)
        function, model = getattr(function, "py_func", function), self.program.model
        if inspect.ismethod(function) and function.__self__ is model:
            return self._of_model(function, arguments, keywords)
        home = str(getattr(function, "__module__", "")).partition(".")[0]
        if inspect.isfunction(function) and home not in ("numpy", "scipy", "random", "statistics"):
            return self.call_function(function, arguments, keywords)
        if function is len and len(arguments) == 1:
            return Value(Kind.NUMBER, self.length(self.resolved(arguments[0])))
        for (known, count), template in _REWRITTEN.items():
            if function is known and len(arguments) == count and not keywords:
                codes = [self.code(argument, Kind.NUMBER) for argument in arguments]
                return Value(Kind.NUMBER, template.format(*codes))
        name = getattr(function, "__name__", "")
        library = "math." if getattr(math, name, math) is function else ""
        library = "np." if isinstance(function, np.ufunc) and hasattr(np, name) else library
        if (library or any(function is known for known in _OF_NUMBERS)) and not keywords:
            codes = [self.code(argument, Kind.NUMBER) for argument in arguments]
            return Value(Kind.NUMBER, f"{library}{name}({', '.join(codes)})")
        advice = " Draw from self.rng" if "random" in f"{function!r} {home}".lower() else ""
        raise Refusal(f"compiled rules cannot call {described(callee)}.{advice}".rstrip("."))

    def function_of(self, callee: Value) -> Any:
        """The Python function that is called, if it is one. A notebook may define it again."""
        if callee.kind is not Kind.OUTSIDE or not callable(callee.detail[0]()):
            return None
        return self.program.assume_fixed(callee.detail[0])

    def _of_model(self, method: Any, arguments: list[Value], keywords: dict[str, Value]) -> Value:
        given = _bound(method, arguments, keywords)
        if method.__name__ == "new_word":
            self.program.coins = True
            self.program.note_write("words coined", given["concept"])
            concept, number = (
                self.concept(given["concept"]),
                self.code(given["word_class"], Kind.CLASS),
            )
            return Value(Kind.WORD, f"new_word(block, {concept}, {number})")
        if method.__name__ == "speaker_at":
            node = given["node"]
            if node.kind is Kind.OUTSIDE:
                reader, name = node.detail
                return outside(lambda: method(reader()), f"{name} as a node")
            if node.detail if node.kind is Kind.TEXT else node.code.isdecimal():
                label = node.detail or int(node.code)
                return outside(lambda: method(label), f"speaker_at({label!r})")
        raise Refusal(f"compiled rules cannot call the model's {method.__name__} in this way")

    def _draw(
        self, generator: str, name: str, arguments: list[Value], keywords: dict[str, Value]
    ) -> Value:
        self.program.read.add("random numbers")
        if name == "choice" and len(arguments) == 1 and not keywords:

            def pick(items: Value) -> Value:
                if items.kind is Kind.NUMBER and generator == "rng":
                    return self._draw(generator, "integers", [items], {})
                index = f"random_integer(stream, 0, {self.length(items)})"
                return self.item(items, Value(Kind.NUMBER, index))

            return self.once(self.resolved(arguments[0]), pick)
        if (generator, name) not in _RANDOM:
            known = ", ".join(method for kind, method in _RANDOM if kind == generator)
            raise Refusal(
                f"self.{generator} offers compiled rules {known} and choice(sequence). For unequal "
                "chances, use self.random.choices(sequence, weights)[0]"
            )
        defaults, template = _RANDOM[generator, name]
        given = dict(zip(defaults, arguments, strict=False)) | keywords
        if len(arguments) > len(defaults) or given.keys() - defaults.keys():
            raise Refusal(f"{name} draws one number here, and takes only ({', '.join(defaults)})")
        codes = [self.code(given[k], Kind.NUMBER) if k in given else v for k, v in defaults.items()]
        if name in ("integers", "randrange") and codes[1] is None:
            codes = [0, codes[0]]
        if None in codes:
            raise Refusal(f"{name} needs ({', '.join(defaults)})")
        return Value(Kind.NUMBER, template.format(*codes))

    def _of_list(
        self, words: Value, name: str, arguments: list[Value], keywords: dict[str, Value]
    ) -> Value:
        if name not in _OF_A_LIST:
            raise Refusal(f"a list of words offers compiled rules {', '.join(_OF_A_LIST)}")
        takes, gives, changes = _OF_A_LIST[name]
        arguments = arguments or [Value(Kind.NUMBER, "-1")] * (name == "pop")
        if keywords or len(arguments) != bool(takes):
            raise Refusal(f"{name} takes {takes.value if takes else 'no argument'}")
        if changes:
            self.note_list_changed(words)
        codes = [self.code(argument, takes or Kind.NONE) for argument in arguments]
        codes = [f"integer({code})" for code in codes]
        return Value(gives, f"list_{name}({', '.join([words.code, *codes])})")

    def call_method(
        self, speaker: Value, name: str, arguments: list[Value], keywords: dict[str, Value]
    ) -> Value:
        """Call whichever method the speaker's class has."""
        rule, program = "hear" if name == "compete" else name, self.program
        in_python = program.in_python.get(rule, set()) if name in RULES else set()
        # The loop hands Python the calls that it knows to be Python's, so they never come here.
        handed_over = speaker.role in (f"called for {rule}", "hearer" if rule == "hear" else "")
        classes = self.classes_of(speaker)
        if name != "score" and in_python.intersection(classes):
            if not handed_over:
                raise NeedsPython(rule)
            classes = [kind for kind in classes if kind not in in_python] or [Speaker]

        def call_as(given: list[Value]) -> Value | None:
            kind = given[0].detail
            if name == "score" and kind in in_python:
                return self._tabled_score(kind, given[0], given[1:])
            if (member := program.assume_fixed(lambda: _member(kind, name))) is None:
                return None
            own = [] if isinstance(member, staticmethod) else [given[0]]
            function = getattr(member, "fget", None) or getattr(kind, name)
            named = dict(zip(keywords, given[1 + len(arguments) :], strict=True))
            return self.call_function(function, own + given[1 : 1 + len(arguments)], named)

        return self.by_class([speaker, *arguments, *keywords.values()], classes, call_as)

    def by_class(
        self, given: list[Value], classes: list[Any], translate: Callable[[list[Value]], Any]
    ) -> Value:
        """Code that depends on the class of the speaker who comes first in `given`.

        `translate` gets those values with that class known, and gives None if it cannot serve it.
        """
        speaker, *others = map(self.resolved, given)
        speaker = speaker._replace(kind=Kind.SPEAKER, code=self.existing(speaker, Kind.SPEAKER))
        if len(classes) == 1:
            return translate([speaker._replace(detail=classes[0]), *others])
        first, *rest = [v._replace(code=f"given{n}") for n, v in enumerate([speaker, *others])]
        results = {kind: translate([first._replace(detail=kind), *rest]) for kind in classes}
        result, nothing = unified([value for value in results.values() if value])
        body = []
        for kind, value in results.items():
            if value:
                body += [
                    f"if block.traits[given0].speaker_class == {self.program.classes.index(kind)}:",
                    f"    return {or_nothing(value, nothing)}",
                ]
        body += ["raise AttributeError(LACKING)"]
        names = [value.code for value in (first, *rest)]
        call = self.program.define("by_class", names, [(line, _NO_PLACE) for line in body])
        return result._replace(code=", ".join([call, *(v.code for v in (speaker, *others))]) + ")")

    def _tabled_score(self, kind: type, speaker: Value, arguments: list[Value]) -> Value:
        self._note_python_score(kind)
        number = self.code(arguments[0] if arguments else NONE, Kind.CLASS)
        return Value(Kind.NUMBER, f"score(block, {speaker.code}, {number})")

    def _note_python_score(self, kind: type) -> None:
        self.program.read_by_python_scores |= names_used_by(kind, "score")

    def call_function(
        self, function: Any, arguments: list[Value], keywords: dict[str, Value]
    ) -> Value:
        given = _bound(function, arguments, keywords)
        built_in = next((name for name, rule in BUILT_IN_RULES.items() if rule is function), None)
        if built_in == "learn" or (function is Speaker.remove):
            raise Refusal(f"compiled rules cannot call {function.__name__}")
        if built_in == "step":
            return NONE
        if built_in == "talk_to":
            function = _talk_to
        if built_in not in ("score", "coin", "compete"):
            return self.translate_function(
                function, {k: self.resolved(v) for k, v in given.items()}
            )
        speaker = given["self"]._replace(code=self.existing(given["self"], Kind.SPEAKER))
        if built_in == "score":
            self.program.read.add("grammar")
            number = self.code(given["word_class"], Kind.CLASS)
            code = f"grammar_score(block, {speaker.code}, {number})"
            return Value(Kind.NUMBER, code)
        rest = self.concept(given["concept"])
        if built_in == "coin":
            self.program.coins = True
            self.program.note_write("lexicon", given["concept"])
            # The class of a coinage may be that of the coiner's word for another concept.
            source = self.program.assume_fixed(lambda: self.population.settings.coinage_source)
            self.program.ties_concepts |= source == "lexicon"
        else:
            self.program.note_word_given(speaker, given["concept"], given["word"])
            rest += f", {self.code(given['word'], Kind.WORD)}"

        def contest(one: Value) -> Value:
            code = f"{built_in}(block, stream, {one.code}, {rest})"
            if self.program.refreshes_scores and (asking := self.ask_scores(one)):
                self.program.ties_concepts = True
                code = f"second({asking}, {code})"
            return Value(Kind.WORD if built_in == "coin" else Kind.NUMBER, code)

        for kind in self.program.in_python.get("score", set()) & set(self.classes_of(speaker)):
            self._note_python_score(kind)
        return self.once(speaker, contest)

    def ask_scores(self, speaker: Value) -> str | None:
        """Code that fills in a speaker's `scores`, if it may have a compiled `score`."""
        program, body = self.program, []
        read, program.read = program.read, set()
        for kind in self.classes_of(speaker):
            score = kind.score
            if is_marked(score) and kind not in program.in_python.get("score", ()):
                given = [
                    Value(Kind.SPEAKER, "speaker", kind, "scorer"),
                    Value(Kind.CLASS, "number"),
                ]
                value = self.call_function(score, given, {})
                if value.kind is not Kind.NUMBER:
                    raise Refusal(
                        f"{kind.__name__}.score must end every branch by returning a number"
                    )
                body += [
                    f"if block.traits[speaker].speaker_class == {program.classes.index(kind)}:",
                    "    for number in range(len(block.classes)):",
                    "        if block.classes[number].chance:",
                    f"            block.scores[speaker, number] = finite({value.code})",
                ]
        program.read_by_scores |= program.read
        program.asks_scores |= bool(body)
        program.read = read
        if not body:
            return None
        lines = [(line, _NO_PLACE) for line in (*body, "return -1")]
        return f"{program.define('ask_scores', ['speaker'], lines)}, {speaker.code})"


def or_nothing(value: Value, nothing: str) -> str:
    """The value's code, with `nothing` standing for None."""
    return f"second({value.code}, {nothing})" if value.kind is Kind.NONE else value.code


def _member(kind: type, name: str) -> Any:
    return next((vars(base)[name] for base in kind.__mro__ if name in vars(base)), None)


def _bound(function: Any, arguments: list[Value], keywords: dict[str, Value]) -> dict[str, Value]:
    signature = inspect.signature(function)
    if any(p.kind in (p.VAR_POSITIONAL, p.VAR_KEYWORD) for p in signature.parameters.values()):
        raise Refusal(
            f"{function.__name__} takes any number of arguments, which compiled code cannot"
        )
    try:
        bound = signature.bind(*arguments, **keywords)
    except TypeError as error:
        raise Refusal(f"the call of {function.__name__} is wrong: {error}") from None
    bound.apply_defaults()
    return {
        name: value if isinstance(value, Value) else _default(function, name, value)
        for name, value in bound.arguments.items()
    }


def _default(function: Any, name: str, value: Any) -> Value:
    return outside(lambda: value, f"{id(function)}:{name}")
