"""From a file and a sentence to a result. `predict`, `evaluate` and the app all answer through `Grounder`."""
