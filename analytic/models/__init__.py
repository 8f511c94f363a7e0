"""Models as descriptions: parameters, learners, rule forms and the named models. No solving."""
