package tensorflow

import "fmt"

type Graph struct{}

type Operation struct{ name string }

type Output struct {
	Op    *Operation
	Index int
}

type Session struct{}

type SessionOptions struct {
	Target string
	Config []byte
}

type SavedModel struct {
	Session *Session
	Graph   *Graph
}

func NewGraph() *Graph { return &Graph{} }

func (g *Graph) Import(def []byte, prefix string) error {
	fmt.Printf("%x\n", def)
	return nil
}

func (g *Graph) Operation(name string) *Operation { return &Operation{name} }

func (op *Operation) Name() string { return op.name }

func (op *Operation) Output(i int) Output { return Output{op, i} }

func NewSession(graph *Graph, options *SessionOptions) (*Session, error) {
	fmt.Printf("%x\n", options.Config)
	return &Session{}, nil
}

func LoadSavedModel(exportDir string, tags []string, options *SessionOptions) (*SavedModel, error) {
	for _, text := range append([]string{exportDir}, tags...) {
		fmt.Printf("%x\n", text)
	}
	session, err := NewSession(nil, options)
	return &SavedModel{session, NewGraph()}, err
}
