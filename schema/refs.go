package schema

import (
	"slices"
	"strings"

	"github.com/phenoloom/phenoloom/internal/expression"
)

// Refs collects the axes and metrics that values refer to, directly or through params.
type Refs struct {
	Axes    []string
	Metrics []MetricRef

	visited map[visitKey]bool
}

// A MetricRef is a reference of the form steps.path, with its position.
type MetricRef struct {
	At   *Node
	Path []string
}

type visitKey struct {
	node *Node
	bare bool
}

// Scan adds the references in n. If bare is set, its scalars are expressions even without $(…).
// Errors are ignored here, because interpolating the value reports them.
func (r *Refs) Scan(n *Node, bare bool) {
	if n == nil || r.visited[visitKey{n, bare}] {
		return
	}
	if r.visited == nil {
		r.visited = map[visitKey]bool{}
	}
	r.visited[visitKey{n, bare}] = true
	for _, item := range n.Items {
		r.Scan(item, bare)
	}
	for _, e := range n.Entries {
		r.Scan(e.Key, false)
		r.Scan(e.Value, bare)
	}
	switch n.Kind {
	case Swept:
		r.addAxis(n.Text)
	case Scalar:
		r.scanScalar(n, bare)
	}
}

func (r *Refs) scanScalar(n *Node, bare bool) {
	text := n.Text
	if n.template != nil {
		text = ""
	}
	for _, segment := range n.template {
		if segment.Expr == nil {
			text += segment.Text
			continue
		}
		text += "x" // any operand keeps the rest parsable
		r.scanExpression(n, segment.Expr, segment.Offset, bare)
	}
	if !bare || !mayContainReference(text) {
		return
	}
	if parsed, err := n.Scope.parseExpression(text); err == nil {
		r.scanExpression(n, parsed, 0, false)
	}
}

// mayContainReference is a fast test that avoids parsing values without references.
func mayContainReference(text string) bool {
	return strings.Contains(text, "params") || strings.Contains(text, "sweep") || strings.Contains(text, "steps")
}

func (r *Refs) scanExpression(n *Node, e *expression.Expr, offset int, bare bool) {
	for _, ref := range e.Refs() {
		switch path := ref.Path[1:]; {
		case ref.Path[0] == "steps":
			r.Metrics = append(r.Metrics, MetricRef{n.WithOffset(offset + ref.Offset), path})
		case ref.Path[0] == "sweep":
			r.addAxis(n.Scope.Prefix + strings.Join(path, "."))
		case len(path) > 0:
			r.Scan(n.Scope.Params.Get(path[0]), bare)
		}
	}
}

func (r *Refs) addAxis(name string) {
	if !slices.Contains(r.Axes, name) {
		r.Axes = append(r.Axes, name)
	}
}
