package stages

import (
	"encoding/json"

	"github.com/phenoloom/phenoloom/internal/expression"
)

// An Expr is a parameter that holds an expression over the columns of an input.
// Its references to params, sweep and steps are substituted before the stage runs.
type Expr struct {
	Parsed *expression.Expr // nil if the step omits the parameter
}

// IsSet reports whether the step specifies an expression.
func (e Expr) IsSet() bool { return e.Parsed != nil }

// Columns returns the names of the columns that e reads.
func (e Expr) Columns() []string {
	if !e.IsSet() {
		return nil
	}
	var names []string
	for _, ref := range e.Parsed.Names() {
		names = append(names, ref.Path[0])
	}
	return names
}

func (e Expr) String() string {
	if !e.IsSet() {
		return ""
	}
	return e.Parsed.String()
}

// MarshalText returns the canonical text, which is part of the task's key.
func (e Expr) MarshalText() ([]byte, error) { return []byte(e.String()), nil }

// UnmarshalText parses an expression.
func (e *Expr) UnmarshalText(text []byte) (err error) {
	e.Parsed, err = expression.Parse(string(text))
	return err
}

// UnmarshalJSON decodes the output of MarshalText, which unlike user input may be empty.
func (e *Expr) UnmarshalJSON(quoted []byte) (err error) {
	var text string
	if err := json.Unmarshal(quoted, &text); err != nil || text == "" {
		return err
	}
	e.Parsed, err = expression.ParseCanonical(text)
	return err
}
