"""Why a model answered as it did: one file for each kind of explanation."""
