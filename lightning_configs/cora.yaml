# Any PyG dataset of one graph can be named like this. Cora is scored on its public split.
data:
  graph:
    class_path: torch_geometric.datasets.Planetoid
    init_args:
      root: datasets
      name: Cora
model:
  classifiers: [logistic]
then_test: true
