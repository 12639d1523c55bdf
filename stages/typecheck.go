package stages

import (
	"errors"
	"fmt"
	"slices"

	"github.com/phenoloom/phenoloom/internal/expression"
	"github.com/phenoloom/phenoloom/stages/data"
)

// CheckTypes reports a type error in e, the value of the parameter key, and returns a probe for its result. A column is looked up in the
// first of the schemas that has it. If allowed is not empty, the result must have one of those kinds.
func (c *Check) CheckTypes(key string, e Expr, schemas []*data.Schema, allowed ...data.Kind) *data.KindProbe {
	if !e.IsSet() {
		return nil
	}
	probes := map[string]*data.KindProbe{}
	for _, name := range e.Columns() {
		for _, s := range slices.Backward(schemas) {
			if i := s.ColumnIndex(name); i >= 0 {
				probes[name] = s.Columns[i].Probe
			} else if name == s.Subject {
				probes[name] = data.NewDeclaredKindProbe(data.Text)
			}
		}
	}
	inferKind := func(isExact bool) (data.Kind, bool, error) {
		kind, isKnown, err := e.Parsed.InferKind(func(name string) (data.Kind, bool) { return probes[name].FindKind(isExact) })
		if isKnown && len(allowed) > 0 && !slices.Contains(allowed, kind) {
			err = &expression.Error{Message: fmt.Sprintf("`%s` is of type %s, but must be %s", e, kind, allowed[0]), Hint: "use a comparison, as in x == 1"}
		}
		return kind, isKnown, err
	}
	// An estimate from the start of a file is cheap, but only the exact kinds can prove an error.
	if _, _, err := inferKind(false); err != nil {
		_, _, err = inferKind(true)
		if typeErr, ok := errors.AsType[*expression.Error](err); ok {
			c.Report(Diagnostic{Key: key, Message: typeErr.Message, Hint: typeErr.Hint})
		}
	}
	return data.NewKindProbe(func(isExact bool) (data.Kind, bool) {
		kind, isKnown, _ := inferKind(isExact) // an error is reported above
		return kind, isKnown
	})
}
