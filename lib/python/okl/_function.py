"""`@okl.kernel`: Python functions that become OKL, once for each device and types of arguments."""

from __future__ import annotations

import ast
import copy
import functools
import inspect
import re
import typing
from collections.abc import Callable, Mapping, Sequence
from types import FunctionType
from typing import Any, NamedTuple, overload

from okl import _calls, _devices, _dtypes, _okl
from okl._arithmetic import PRELUDE, access, capture, check_any_order, constant, derive, narrow, widen
from okl._array import Array
from okl._creation import borrow
from okl._devices import Device, DeviceLike, as_device, properties_text
from okl._dtypes import ArrayType, DType
from okl._errors import ArgumentError, SourceError
from okl._expressions import Binding, c_name, report
from okl._kernels import Kernel, Named, take_stream
from okl._loops import LoopTranslator
from okl._statements import Line
from okl._values import Effect, Refusal, Scalar, Storage, Type, Value, describe

__all__ = ["Function", "kernel"]

_MOST_PARAMETERS = 256


class NumberType(NamedTuple):
    dtype: DType
    is_weak: bool
    is_natural: bool  # It is an integer, and not negative.


ParameterType = NumberType | ArrayType


@functools.lru_cache(maxsize=256)
def _parse(code: Any, path: str) -> ast.FunctionDef:
    try:
        lines, first = inspect.getsourcelines(code)
        # Under a header of its own, it parses whatever its indentation.
        module = ast.parse(("if 1:\n" if lines[0][0].isspace() else "pass\n") + "".join(lines))
    except (OSError, SyntaxError):
        raise SourceError(
            f"the source of '{code.co_name}' cannot be found; define it with def, in a file or notebook"
        ) from None
    ast.increment_lineno(module, first - 2)
    node = module.body[0].body[0] if isinstance(module.body[0], ast.If) else module.body[1]
    if (
        not isinstance(node, ast.FunctionDef)
        or node.name != code.co_name
        or node.args.vararg
        or node.args.kwarg
    ):
        raise SourceError(
            report(path, first, "error: a kernel and its helpers are plain defs, without *args or **kwargs")
        )
    return node


def _read_annotations(function: FunctionType) -> dict[str, Any]:
    """Those that are strings are evaluated where the function was defined, if that is still running."""
    found = inspect.get_annotations(function)
    if not any(isinstance(written, str) for written in found.values()):
        return found
    frame = inspect.currentframe()
    while frame and not any(code is function.__code__ for code in frame.f_code.co_consts):
        frame = frame.f_back
    names = dict(frame.f_locals) if frame else {}
    for name, written in list(found.items()):
        if isinstance(written, str):
            try:
                found[name] = eval(written, function.__globals__, names)
            except NameError:  # Only a type checker knows it.
                del found[name]
    return found


def _apply_annotation(annotation: Any, given: ParameterType) -> ParameterType:
    """Numbers convert to it, and arrays must match it. One that we do not know asks for nothing."""
    if typing.get_origin(annotation) is typing.Annotated:
        return functools.reduce(
            lambda found, each: _apply_annotation(each, found), typing.get_args(annotation), given
        )
    dtype = _dtypes.find_dtype(annotation)
    if isinstance(annotation, ArrayType) and annotation != given:
        raise Refusal(f"it takes {annotation}, not {given if isinstance(given, ArrayType) else 'a number'}")
    if isinstance(given, ArrayType):
        if dtype:
            raise Refusal(f"it takes a number, not {given}")
        return given
    if annotation is Array or getattr(annotation, "__name__", "").lower() == "ndarray":
        raise Refusal("it takes an array, not a number")
    if not dtype:
        return given
    if given.dtype.kind > max(dtype.kind, _dtypes.INTEGER):
        raise Refusal(f"it takes {dtype}, not {given.dtype}")
    is_weak = any(annotation is each for each in (float, complex))
    return NumberType(dtype, is_weak, given.is_natural and dtype.kind == _dtypes.INTEGER)


class Program:
    """The OKL of a kernel and of all that it calls."""

    def __init__(self) -> None:
        self.tables: dict[str, str] = {}
        self.instances: dict[tuple[FunctionType, tuple[ParameterType, ...]], Instance] = {}
        self.finished: list[Instance] = []

    def instantiate(self, function: FunctionType, types: tuple[ParameterType, ...]) -> Instance:
        if any(each.function is function and each not in self.finished for each in self.instances.values()):
            raise Refusal(f"a kernel cannot call '{function.__name__}' recursively")
        if (function, types) not in self.instances:
            self.instances[function, types] = instance = Instance(self, function, types)
            instance.translate()
            self.finished.append(instance)
        return self.instances[function, types]

    def text(self, with_lines: bool) -> str:
        functions = [
            "\n".join(each.print_line(line, with_lines) for line in each.lines) for each in self.finished
        ]
        prelude = [text for name, text in PRELUDE.items() if any(f"{name}(" in each for each in functions)]
        return (
            "\n\n".join([*prelude, *(table.format(name) for table, name in self.tables.items()), *functions])
            + "\n"
        )


class Instance(LoopTranslator):
    """One function, for one list of types. The first in a program is the kernel."""

    def __init__(self, program: Program, function: FunctionType, types: tuple[ParameterType, ...]) -> None:
        super().__init__(function, is_kernel=not program.instances)
        self.program = program
        self.node = _parse(function.__code__, self.path)
        self.types = dict(zip(inspect.signature(function).parameters, types, strict=True))
        self.name = c_name(function.__name__) + ("" if self.is_kernel else f"helper{len(program.instances)}")

    def print_line(self, line: Line, with_marker: bool) -> str:
        path = re.sub(r'["\\\x00-\x1f\ud800-\udfff]', "_", self.path)
        return f'#line {line.number} "{path}"\n' * with_marker + "  " * line.depth + line.text

    def _size_names(self, name: str, array: ArrayType) -> list[str]:
        return [f"{c_name(name)}size{axis}" for axis in range(array.ndim)]

    def _header(self) -> str:
        parameters, sizes = [], []
        for name, each in self.types.items():
            if isinstance(each, ArrayType):
                parameters.append(
                    f"{'const ' * (c_name(name) not in self.written)}{each.dtype.spelling} *{c_name(name)}"
                )
                sizes += [f"const long {size}" for size in self._size_names(name, each)]
            else:
                parameters.append(f"const {each.dtype.spelling} {c_name(name)}given")
        start = "@kernel void" if self.is_kernel else self.result or "void"
        return f"{start} {self.name}({', '.join(parameters + sizes)})"

    def _take_parameters(self) -> None:
        for name, each in self.types.items():
            if isinstance(each, ArrayType):
                sizes = tuple(
                    Scalar(size, Type.of(_dtypes.int64), 0) for size in self._size_names(name, each)
                )
                self.scopes[0].names[name] = Binding(
                    self.blocks[0], Storage(c_name(name), each.dtype, sizes, constant(0))
                )
            else:
                value = widen(f"{c_name(name)}given", each.dtype)
                own = Type(value.type.dtype, each.is_weak)
                self.assign_name(name, Scalar(value.text, own, 0 if each.is_natural else value.least))

    def _facts(self) -> object:
        variables = [copy.copy(each) for each in self.variables.values()]
        return set(self.written), self.result, self.has_nests, variables

    def translate(self) -> None:
        """Goes over the function until it learns nothing new of its variables, arrays and result."""
        before = None
        while before != (facts := self._facts()):
            before = facts
            self.start_over()
            self.line_number = self.node.lineno
            with self.at(self.node), self.block(self._header(), self.node, (self.node, "function")):
                self._take_parameters()
                self.statements(self.node.body)
        if self.result and _may_end(self.node.body):
            with self.at(self.node):
                raise Refusal(f"'{self.node.name}' returns a number, but may also reach its end")

    def add_table(self, declaration: str) -> str:
        return self.program.tables.setdefault(declaration, f"table{len(self.program.tables)}")

    def call_helper(
        self, function: FunctionType, arguments: Sequence[Value], keywords: dict[str, Value]
    ) -> Value:
        try:
            bound = inspect.signature(function).bind(*arguments, **keywords)
        except TypeError as error:
            raise Refusal(f"cannot call '{function.__name__}': {error}") from None
        bound.apply_defaults()
        annotations = _read_annotations(function)
        given = {name: x if isinstance(x, Value) else capture(x) for name, x in bound.arguments.items()}
        types = tuple(
            _apply_annotation(annotations.get(name), _type_of_value(x)) for name, x in given.items()
        )
        helper = self.program.instantiate(function, types)
        texts, sizes, inputs = [], [], []
        reads, writes = set[str](), set[str]()
        for (name, value), each in zip(given.items(), types, strict=True):
            if isinstance(value, Storage):
                texts.append(f"{value.pointer} + {value.offset.text}")
                sizes += [size.text for size in value.sizes]
                inputs.append(value.offset)
                (writes if c_name(name) in helper.written else reads).add(value.pointer)
            elif isinstance(value, Scalar):
                texts.append(narrow(value, each.dtype))
                inputs.append(value)
        self.written |= writes
        self.has_effects |= helper.has_effects
        text = f"{helper.name}({', '.join(texts + sizes)})"
        if not helper.result:
            check_any_order(*inputs)
            return Effect(text)
        result = access(
            derive(text, helper.result, *inputs), reads, [*writes, *["stdout"] * helper.has_effects]
        )
        declared = annotations.get("return")
        return _calls.cast(declared, result) if _dtypes.find_dtype(declared) else result


def _may_end(body: Sequence[ast.stmt]) -> bool:
    last = body[-1] if body else None
    if isinstance(last, ast.If):
        return _may_end(last.body) or _may_end(last.orelse)
    if isinstance(last, ast.While) and getattr(last.test, "value", None) is True:
        return any(isinstance(node, ast.Break) for node in ast.walk(last))
    return not isinstance(last, ast.Return)


def _type_of_value(value: Value) -> ParameterType:
    if isinstance(value, Storage):
        return ArrayType(value.dtype, len(value.sizes))
    if not isinstance(value, Scalar):
        raise Refusal(f"a helper takes numbers and arrays, not {describe(value)}")
    return NumberType(value.type.dtype, value.type.is_weak, value.at_least(0))


def _type_of_argument(value: Any, annotation: Any) -> ParameterType:
    """The extension's key for a kernel must tell apart whatever this does."""
    if isinstance(value, Named):  # A graph may give it either sign later.
        found = _type_of_argument(value.value, annotation)
        return found._replace(is_natural=False) if isinstance(found, NumberType) else found
    own = _dtypes.find_dtype(type(value))
    if own or isinstance(value, int | float | complex):
        dtype = own or _dtypes.DEFAULTS[_dtypes.kind_of(value)]
        is_weak = dtype.kind >= _dtypes.REAL and type(value).__module__ != "numpy"
        if type(value) is int and value >= 2**63:
            dtype = _dtypes.uint64
        return _apply_annotation(
            annotation, NumberType(dtype, is_weak, dtype.kind <= _dtypes.INTEGER and bool(value >= 0))
        )
    array = borrow(value, None)
    if array is None:
        raise Refusal(f"it takes a number or an array, not {type(value).__name__}")
    if not array.ndim and _dtypes.find_dtype(annotation):
        return _apply_annotation(annotation, NumberType(array.dtype, False, False))
    return _apply_annotation(annotation, ArrayType(array.dtype, array.ndim))


def _at_python_lines(message: str) -> str:
    """OKL's errors have the right lines, but speak of the translation."""
    message = re.sub(
        r"'(\w+)_'", r"'\1'", re.sub(r"@(?=outer|inner|exclusive|shared|atomic|reduce)", "okl.", message)
    )
    if "okl.inner" not in message:  # The user may know okl.outer only as okl.parallel.
        message = message.replace("an okl.outer", "a parallel").replace("okl.outer loop", "parallel loop")
        message = message.replace("outside okl.outer", "outside the parallel loops")
    found = re.findall(r"^(.+?):(\d+):\d+: ((?:error|note): .*)$", message, re.MULTILINE)
    return (
        "\n".join(report(path, int(line), problem) for path, line, problem in dict.fromkeys(found)) or message
    )


class Function(_okl.DispatcherBase):
    """What `@okl.kernel` makes. Call it like the function, and optionally with `stream=`."""

    def __init__(
        self, function: Callable[..., None], device: DeviceLike, properties: Mapping[str, Any] | None
    ) -> None:
        if not isinstance(function, FunctionType):
            raise ArgumentError(f"@okl.kernel takes a function, not {type(function).__name__}")
        functools.update_wrapper(self, function)
        self.python_function = function
        self._signature = inspect.signature(function)
        self._annotations = _read_annotations(function)
        self._count = len(self._signature.parameters)
        if self._count > _MOST_PARAMETERS:
            raise ArgumentError(f"a Python kernel has at most {_MOST_PARAMETERS} parameters")
        self._device = device
        given = dict(properties or {})
        # Python has `continue`, and kernels with no loop.
        self._properties = properties_text(given | {"okl": {"validate": False, **given.get("okl", {})}})
        self._built: dict[tuple[Device, tuple[ParameterType, ...]], Kernel] = {}
        _devices.default_listeners.add(self)

    def forget_default_device(self) -> None:
        self._kernels.clear()

    def _bind(self, arguments: Sequence[Any], keywords: Mapping[str, Any]) -> list[Any]:
        try:
            bound = self._signature.bind(*arguments, **keywords)
        except TypeError as error:
            raise ArgumentError(f"kernel '{self.python_function.__name__}': {error}") from None
        bound.apply_defaults()
        return list(bound.arguments.values())

    def _types(self, arguments: Sequence[Any]) -> tuple[ParameterType, ...]:
        types = []
        for name, value in zip(self._signature.parameters, arguments, strict=True):
            try:
                types.append(_type_of_argument(value, self._annotations.get(name)))
            except (Refusal, ArgumentError) as error:
                raise ArgumentError(
                    f"kernel '{self.python_function.__name__}', parameter '{name}': {error}"
                ) from None
        return tuple(types)

    def _translate(self, types: tuple[ParameterType, ...]) -> Program:
        program = Program()
        try:
            program.instantiate(self.python_function, types)
        except SourceError as error:
            raise error.with_traceback(None) from None  # The translator's frames would only bury it.
        return program

    def source(self, *arguments: Any, **keywords: Any) -> str:
        """The OKL that a call with these arguments runs."""
        return self._translate(self._types(self._bind(arguments, keywords))).text(with_lines=False)

    def _specialize(self, arguments: Sequence[Any]) -> Kernel:
        """The extension calls this for types of arguments that it has not met."""
        values = (x.value if isinstance(x, Named) else x for x in arguments)
        device = next((x.device for x in values if isinstance(x, Array)), None) or as_device(self._device)
        key = (device, self._types(arguments))
        if key not in self._built:
            program = self._translate(key[1])
            request = (
                Kernel,
                device._address,
                b"",
                program.text(with_lines=True),
                program.finished[-1].name,
                self._properties,
            )
            try:
                built = _okl.build(request, self._count)._set_up(self.python_function.__name__, device)
            except SourceError as error:
                raise SourceError(_at_python_lines(str(error))) from None
            named = zip(built.parameters, self._signature.parameters, strict=True)
            built.parameters = tuple(parameter._replace(name=name) for parameter, name in named)
            self._built.setdefault(key, built)
        return self._built[key]

    def _resolve(self, arguments: Sequence[Any], keywords: Mapping[str, Any]) -> tuple[Kernel, list[Any]]:
        given = self._bind(arguments, keywords)
        return self._specialize(given), given

    def _call(self, arguments: tuple[Any, ...], keywords: dict[str, Any] | None) -> None:
        """The extension calls this for whatever it cannot pass as it is."""
        keywords = dict(keywords or {})
        stream = take_stream(keywords, list(self._signature.parameters))
        built, given = self._resolve(arguments, keywords)
        built._run(given, stream)


@overload
def kernel(function: Callable[..., None], /) -> Function: ...
@overload
def kernel(
    *, device: DeviceLike = None, properties: Mapping[str, Any] | None = None
) -> Callable[[Callable[..., None]], Function]: ...
def kernel(
    function: Callable[..., None] | None = None,
    /,
    *,
    device: DeviceLike = None,
    properties: Mapping[str, Any] | None = None,
) -> Function | Callable[[Callable[..., None]], Function]:
    """Makes a Python function a kernel. It runs where its okl arrays are, or else on `device` or the default."""
    make = functools.partial(Function, device=device, properties=properties)
    return make if function is None else make(function)
