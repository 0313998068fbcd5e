from tfsession.cli.saving import write

__all__ = ["write"]
