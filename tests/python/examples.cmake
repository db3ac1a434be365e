set(examples ${PROJECT_SOURCE_DIR}/examples/python)
set(agrees "match those of one process")
python_test(example.train_ddp SCRIPT ${examples}/train_ddp.py RANKS 2 SAYS "${agrees}")
# Neither 2 nor 4 ranks divide the model's 9 heads.
python_test(example.generate SCRIPT ${examples}/generate.py ARGS --tokens 8 RANKS 2 SAYS "${agrees}"
            ENV SHMEM_TIMEOUT=200) # one rank may download the model
python_test(example.generate.gpu SCRIPT ${examples}/generate.py RANKS 4 GPU SAYS "${agrees}")
set(carries_on SCRIPT ${examples}/lose_a_rank.py SAYS "^3 ranks have one process's weights")
python_test(example.lose_a_rank ${carries_on})
python_test(example.lose_a_rank.gpu ${carries_on} GPU)
