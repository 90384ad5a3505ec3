# Good vectors at once: little training, then smoothing and whitening. It is more than DeepWalk, and
# reports say so. The recipe was chosen on validation nodes of Facebook and BlogCatalog.
data:
  graph: facebook
model:
  recipe: fast
then_test: true
