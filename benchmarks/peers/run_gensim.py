"""gensim, on a ready file of all epochs' walks. Neither the walks nor the vocabulary are timed."""

from gensim.models import Word2Vec
from job import FOLDER, finish, job, result, timed

walks = str(FOLDER / "walks.txt")
model = Word2Vec(
    vector_size=job.embedding_dim,
    window=job.window_size,
    sg=1,
    negative=job.num_negative_samples,
    min_count=0,
    sample=0,
    workers=job.threads,
    seed=job.seed,
)
model.build_vocab(corpus_file=walks)
with timed():
    model.train(corpus_file=walks, total_words=model.corpus_total_words, epochs=1)
result["tokens"] = model.corpus_total_words
finish(model.wv.vectors, model.wv.index_to_key)
