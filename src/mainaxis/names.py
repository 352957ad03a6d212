"""What variables and components are called when nobody has named them. Positions count from 0."""


def variable_name(position: int) -> str:
    return f"x{position + 1}"


def variable_names(count: int) -> list[str]:
    return [*map(variable_name, range(count))]


def component_name(position: int) -> str:
    return f"PC{position + 1}"


def component_names(count: int) -> list[str]:
    return [*map(component_name, range(count))]
