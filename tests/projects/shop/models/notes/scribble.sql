{{ this is not a model
