"""What training and serving share: the frozen model, how it ranks, and its file.

`pipeline` has the stages that every learned list goes through, and `lists` has a row for each list.
"""
