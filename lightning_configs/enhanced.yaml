# DeepWalk, then smoothing, partial whitening and the degree as a column: one setting for any graph.
# Reports name these steps. The recipe was chosen on validation nodes of seven graphs.
data:
  graph: facebook
model:
  recipe: enhanced
then_test: true
