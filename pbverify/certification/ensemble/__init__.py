"""The default model: linear, kernel and tree models, weighted by how well they predict the fitting rows."""
