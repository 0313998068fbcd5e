module github.com/wamuir/graft/tensorflow

go 1.19
