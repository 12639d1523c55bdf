package schema

import (
	"errors"

	"github.com/phenoloom/phenoloom/internal/expression"
)

// ParseExpression parses a bare expression, and substitutes every reference except column and metric names.
func (v *Interpolator) ParseExpression(n *Node) (*expression.Expr, error) {
	n, err := v.Interpolate(n)
	if err != nil {
		return nil, err
	}
	if n.Kind == Null {
		return nil, n.Errorf("expected an expression")
	} else if n.Kind != Scalar {
		return nil, n.Errorf("expected an expression, not %s", n).WithHint(quoteHint)
	}
	parsed, err := n.Scope.parseExpression(n.Text)
	if err != nil {
		return nil, n.wrapParseError(err)
	}
	return v.bindReferences(n, parsed, 0)
}

// EvaluateCondition evaluates the condition n. lookup resolves its bare names, and may be nil. A missing value is false.
func (v *Interpolator) EvaluateCondition(n *Node, lookup func(name string) (any, bool)) (bool, error) {
	condition, err := v.ParseExpression(n)
	if err != nil {
		return false, err
	}
	if names := condition.Names(); lookup == nil && len(names) > 0 {
		return false, n.newUndefinedNameError(names[0], 0, "when")
	}
	value, err := condition.EvaluateScalar(lookup)
	if err != nil {
		return false, n.wrapExpressionError(err, 0)
	}
	result, ok := value.(bool)
	if !ok && value != nil {
		return false, n.Errorf("the condition must be true or false, not %s", expression.Format(value))
	}
	return result, nil
}

func (v *Interpolator) bindReferences(n *Node, e *expression.Expr, offset int) (*expression.Expr, error) {
	bound, err := e.Bind(func(ref expression.Ref) (any, error) {
		target, err := v.resolveReference(n, ref, offset)
		if err != nil {
			return nil, err
		}
		return recurse(v, target, v.toExpressionValue)
	})
	if _, isDiagnostic := errors.AsType[*Diagnostic](err); err == nil || isDiagnostic || errors.Is(err, ErrUnknown) {
		return bound, err
	}
	return nil, n.wrapExpressionError(err, offset)
}

// wrapExpressionError positions an error of the expression that starts offset characters into n.
func (n *Node) wrapExpressionError(err error, offset int) *Diagnostic {
	if e, ok := errors.AsType[*expression.Error](err); ok {
		return n.WithOffset(offset+e.Offset).Errorf("%s", e.Message).WithHint(e.Hint)
	}
	return n.Errorf("%v", err)
}
