package design

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// MaxColumns bounds the size of a model, whose cost is quadratic in the number of columns.
const MaxColumns = 1000

const maxFormulaBytes = 1 << 15

// A Formula is the right-hand side of a model in the notation of Wilkinson and Rogers (1973), as R extends it.
type Formula struct {
	Variables []Variable // in order of first appearance
	Terms     [][]int    // ascending indices into Variables; main effects precede interactions
}

// NewAdditiveFormula returns the formula with one main effect for each column.
func NewAdditiveFormula(columns []string) *Formula {
	f := &Formula{}
	for i, name := range columns {
		f.Variables, f.Terms = append(f.Variables, Variable{Name: name, Column: name}), append(f.Terms, []int{i})
	}
	return f
}

// ParseFormula parses a right-hand side with the operators + - * / : ^ and parentheses.
func ParseFormula(source string) (*Formula, error) {
	if len(source) > maxFormulaBytes {
		return nil, fmt.Errorf("the formula exceeds %d bytes", maxFormulaBytes)
	}
	tokens, err := tokenize(strings.TrimPrefix(strings.TrimSpace(source), "~"))
	if err != nil {
		return nil, err
	}
	p := &parser{tokens: tokens}
	terms, err := p.parseBinary(0)
	switch {
	case err != nil:
		return nil, err
	case p.peek() == "~":
		return nil, errors.New("the formula must be a right-hand side only; remove the outcome and ~")
	case len(p.tokens) > 0:
		return nil, fmt.Errorf("unexpected %q; an expression other than a function call must be inside I()", p.peek())
	case len(terms) == 0:
		return nil, errors.New("the formula has no terms")
	}
	slices.SortStableFunc(terms, func(a, b []int) int { return cmp.Compare(len(a), len(b)) })
	return &Formula{p.variables, terms}, nil
}

type parser struct {
	tokens    []string
	variables []Variable
}

func (p *parser) peek() string {
	if len(p.tokens) == 0 {
		return ""
	}
	return p.tokens[0]
}

func (p *parser) next() string {
	token := p.peek()
	p.tokens = p.tokens[min(1, len(p.tokens)):]
	return token
}

// operatorsByPrecedence lists the binary operators, from the lowest precedence.
var operatorsByPrecedence = [][]string{{"+", "-"}, {"*", "/"}, {":"}}

func (p *parser) parseBinary(precedence int) ([][]int, error) {
	if precedence == len(operatorsByPrecedence) {
		return p.parsePower()
	}
	left, err := p.parseBinary(precedence + 1)
	for err == nil && slices.Contains(operatorsByPrecedence[precedence], p.peek()) {
		operator := p.next()
		if operator == "-" && p.peek() == "1" {
			return nil, errNoIntercept
		}
		var right [][]int
		if right, err = p.parseBinary(precedence + 1); err == nil {
			left, err = applyOperator(operator, left, right)
		}
	}
	return left, err
}

var (
	errNoIntercept  = errors.New("the intercept cannot be removed")
	errTooManyTerms = fmt.Errorf("the formula expands to more than %d terms", MaxColumns)
)

func applyOperator(operator string, left, right [][]int) ([][]int, error) {
	if operator != "+" && operator != "-" && len(left)*len(right) > 10*MaxColumns {
		return nil, errTooManyTerms
	}
	var terms [][]int
	switch operator {
	case "+":
		terms = appendDistinct(left, right)
	case "-":
		terms = slices.DeleteFunc(left, func(term []int) bool { return containsTerm(right, term) })
	case ":":
		terms = appendDistinct(nil, crossTerms(left, right))
	case "*":
		terms = appendDistinct(left, slices.Concat(right, crossTerms(left, right)))
	case "/":
		terms = appendDistinct(left, crossTerms([][]int{slices.Concat(left...)}, right))
	}
	if len(terms) > MaxColumns {
		return nil, errTooManyTerms
	}
	return terms, nil
}

func containsTerm(terms [][]int, term []int) bool {
	return slices.ContainsFunc(terms, func(other []int) bool { return slices.Equal(other, term) })
}

func appendDistinct(terms, added [][]int) [][]int {
	for _, term := range added {
		if !containsTerm(terms, term) {
			terms = append(slices.Clip(terms), term)
		}
	}
	return terms
}

func crossTerms(left, right [][]int) (products [][]int) {
	for _, a := range left {
		for _, b := range right {
			products = append(products, slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b)))))
		}
	}
	return products
}

func (p *parser) parsePower() ([][]int, error) {
	base, err := p.parseOperand()
	if err != nil || p.peek() != "^" {
		return base, err
	}
	p.next()
	order, err := strconv.Atoi(p.next())
	if err != nil || order < 1 || len(base) < 2 {
		return nil, errors.New("^ crosses a sum of terms to a positive integer order, as in (a + b)^2; for a power, write I(x^2)")
	}
	terms := base
	for i := 1; i < min(order, len(base)) && err == nil; i++ {
		terms, err = applyOperator(":", base, terms)
	}
	return terms, err
}

func (p *parser) parseOperand() ([][]int, error) {
	switch token := p.peek(); {
	case token == "(":
		p.next()
		terms, err := p.parseBinary(0)
		if err == nil && p.next() != ")" {
			err = errUnbalanced
		}
		return terms, err
	case token == "1":
		if p.next(); !slices.Contains([]string{"", "+"}, p.peek()) {
			return nil, errors.New("the intercept 1 can only be added to other terms")
		}
		return nil, nil
	case token == "0":
		return nil, errNoIntercept
	case token == "":
		return nil, errors.New("the formula ends where a term is expected")
	case !isName(token):
		return nil, fmt.Errorf("unexpected %q where a column or a function is expected", token)
	}
	v, err := p.parseVariable()
	index := slices.IndexFunc(p.variables, func(other Variable) bool { return other.Name == v.Name })
	if index < 0 {
		index, p.variables = len(p.variables), append(p.variables, v)
	}
	return [][]int{{index}}, err
}
