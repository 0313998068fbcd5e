"""The page: a form that the server renders whole, and that a script keeps up to date.

Data flows one way, and only `routes` knows of a request:

    a link, or the last state and the steps since  ->  Draft  ->  Outcome  ->  HTML or a download

A Draft is what the user has typed, valid or not. The page carries it as one string, its state.
"""
