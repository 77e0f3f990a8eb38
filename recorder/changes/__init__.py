"""From each step's edits to a session's net change, and from a line back to its session.

`edits` puts what agents record into one form, `weave` lays a file's edits over each other, `net`
gives what is different about it at the end, and `diff` does that for all files of a session.
`git` is the only module of stepreel that runs git.
"""
