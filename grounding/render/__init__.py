"""Drawing results, for the page, notebooks and exports alike."""
