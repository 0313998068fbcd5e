from tfsession.core.findings import Rule


def rules_of(*topics):
    """List the rules that these modules declare."""
    return [each for topic in topics for each in vars(topic).values() if isinstance(each, Rule)]
