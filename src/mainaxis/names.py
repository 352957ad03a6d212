"""What variables and components are called when nobody has named them. Positions count from 0."""

from functools import lru_cache


def variable_name(position: int) -> str:
    return f"x{position + 1}"


def variable_names(count: int) -> list[str]:
    return [*map(variable_name, range(count))]


def component_name(position: int) -> str:
    return f"PC{position + 1}"


def component_names(count: int) -> list[str]:
    return list(_component_names(count))


@lru_cache(16)  # every transform asks, and a thousand names take longer than a small one
def _component_names(count: int) -> tuple[str, ...]:
    return tuple(map(component_name, range(count)))
