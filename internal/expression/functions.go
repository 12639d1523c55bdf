package expression

import (
	"math"
	"strings"

	"github.com/phenoloom/phenoloom/internal/column"
	"github.com/phenoloom/phenoloom/internal/num"
)

// Keys in functions for operators that have no unique token.
const (
	negateOp = "unary -"
	plusOp   = "unary +"
	ifOp     = "?:"
	listOp   = "[,]"
	mapOp    = "{,}"
	indexOp  = "[]"
	sliceOp  = "[:]"
)

// A scope is the set of rows that a function reads.
type scope uint8

const (
	currentRow scope = iota
	subjectRows
	orderedRows
)

type operation func(*call) (value, error)

type function struct {
	usage            string // empty for an operator
	minArgs, maxArgs int    // the range of the argument count
	evaluate         operation
	scope            scope

	// A row that is undefined in an argument is undefined in the result, unless the function
	// selects among its arguments and tracks such rows itself, or absorbs them by returning a
	// non-missing value.
	selectsArgument, absorbsUndefined bool
	// looksAhead is set if a function of ordered rows reads later rows.
	looksAhead bool
}

const unbounded = math.MaxInt

var functions = map[string]function{
	"+":      {evaluate: evalAdd},
	"-":      {evaluate: evalSubtract},
	"*":      {evaluate: newArithmetic(func(x, y float64) float64 { return x * y })},
	"%":      {evaluate: newArithmetic(math.Mod)},
	"/":      {evaluate: newFloatArithmetic(func(x, y float64) float64 { return x / y })},
	"**":     {evaluate: newFloatArithmetic(num.Pow)},
	negateOp: {evaluate: newKindPreservingUnary(func(x float64) float64 { return -x })},
	plusOp:   {evaluate: newKindPreservingUnary(func(x float64) float64 { return x })},

	"==": {evaluate: newComparison(equal)},
	"!=": {evaluate: newComparison(less | greater)},
	"<":  {evaluate: newComparison(less)},
	"<=": {evaluate: newComparison(less | equal)},
	">":  {evaluate: newComparison(greater)},
	">=": {evaluate: newComparison(greater | equal)},
	"in": {evaluate: evalIn, absorbsUndefined: true},

	"and":     {evaluate: newConnective(0), absorbsUndefined: true},
	"or":      {evaluate: newConnective(1), absorbsUndefined: true},
	"not":     {evaluate: evalNot},
	ifOp:      {evaluate: evalConditional, selectsArgument: true},
	"??":      {evaluate: evalCoalesce, absorbsUndefined: true},
	"missing": {usage: "missing(x)", minArgs: 1, maxArgs: 1, evaluate: evalMissing, absorbsUndefined: true},
	"col":     {usage: `col("name")`, minArgs: 1, maxArgs: 1}, // resolved before evaluation

	"abs":   {usage: "abs(x)", minArgs: 1, maxArgs: 1, evaluate: newKindPreservingUnary(math.Abs)},
	"round": {usage: "round(x, digits)", minArgs: 1, maxArgs: 2, evaluate: evalRound},
	"floor": {usage: "floor(x)", minArgs: 1, maxArgs: 1, evaluate: newUnary(column.Integer, math.Floor)},
	"ceil":  {usage: "ceil(x)", minArgs: 1, maxArgs: 1, evaluate: newUnary(column.Integer, math.Ceil)},
	"sqrt":  {usage: "sqrt(x)", minArgs: 1, maxArgs: 1, evaluate: newUnary(column.Number, math.Sqrt)},
	"exp":   {usage: "exp(x)", minArgs: 1, maxArgs: 1, evaluate: newUnary(column.Number, num.Exp)},
	"log":   {usage: "log(x)", minArgs: 1, maxArgs: 1, evaluate: newUnary(column.Number, num.Log)},
	"log1p": {usage: "log1p(x)", minArgs: 1, maxArgs: 1, evaluate: newUnary(column.Number, num.Log1p)},
	"log2":  {usage: "log2(x)", minArgs: 1, maxArgs: 1, evaluate: newUnary(column.Number, log2)},
	"log10": {usage: "log10(x)", minArgs: 1, maxArgs: 1, evaluate: newUnary(column.Number, log10)},
	"min":   {usage: "min(a, b, ...)", minArgs: 1, maxArgs: unbounded, evaluate: newExtremum(func(x, y float64) float64 { return min(x, y) })},
	"max":   {usage: "max(a, b, ...)", minArgs: 1, maxArgs: unbounded, evaluate: newExtremum(func(x, y float64) float64 { return max(x, y) })},
	"sum":   {usage: "sum(a, b, ...)", minArgs: 1, maxArgs: unbounded, evaluate: evalSum},
	"mean":  {usage: "mean(a, b, ...)", minArgs: 1, maxArgs: unbounded, evaluate: evalMean},

	"egfr": {usage: "egfr(creatinine, age, female)", minArgs: 3, maxArgs: 3, evaluate: evalEGFR},

	"contains":   {evaluate: newTextPredicate(strings.Contains)},
	"startsWith": {evaluate: newTextPredicate(strings.HasPrefix)},
	"endsWith":   {evaluate: newTextPredicate(strings.HasSuffix)},
	"matches":    {evaluate: evalMatches},
	"lower":      {usage: "lower(text)", minArgs: 1, maxArgs: 1, evaluate: newTextTransform(strings.ToLower)},
	"upper":      {usage: "upper(text)", minArgs: 1, maxArgs: 1, evaluate: newTextTransform(strings.ToUpper)},
	"trim":       {usage: "trim(text)", minArgs: 1, maxArgs: 1, evaluate: newTextTransform(strings.TrimSpace)},
	"replace":    {usage: "replace(text, old, new)", minArgs: 3, maxArgs: 3, evaluate: evalReplace},

	"date":          {usage: "date(text)", minArgs: 1, maxArgs: 3, evaluate: evalDate},
	"datetime":      {usage: "datetime(date, time)", minArgs: 1, maxArgs: 2, evaluate: evalDateTime},
	"hour":          {usage: "hour(datetime)", minArgs: 1, maxArgs: 1, evaluate: newDatePart(3)},
	"year":          {usage: "year(date)", minArgs: 1, maxArgs: 1, evaluate: newDatePart(0)},
	"month":         {usage: "month(date)", minArgs: 1, maxArgs: 1, evaluate: newDatePart(1)},
	"day":           {usage: "day(date)", minArgs: 1, maxArgs: 1, evaluate: newDatePart(2)},
	"years_between": {usage: "years_between(from, to)", minArgs: 2, maxArgs: 2, evaluate: evalYearsBetween},

	"float":    {usage: "float(x)", minArgs: 1, maxArgs: 1, evaluate: newNumberConversion(column.Number, func(x float64) float64 { return x })},
	"int":      {usage: "int(x)", minArgs: 1, maxArgs: 1, evaluate: newNumberConversion(column.Integer, math.Trunc)},
	"string":   {usage: "string(x)", minArgs: 1, maxArgs: 1, evaluate: evalString},
	"category": {usage: "category(x, levels)", minArgs: 1, maxArgs: 2, evaluate: evalCategory},
	"bands":    {usage: "bands(x, cuts, labels)", minArgs: 2, maxArgs: 3, evaluate: evalBands},

	listOp:   {evaluate: func(c *call) (value, error) { return newList(c.args), nil }},
	mapOp:    {evaluate: evalMap},
	indexOp:  {evaluate: evalIndex, selectsArgument: true},
	sliceOp:  {evaluate: evalSlice},
	"..":     {evaluate: evalRange},
	"len":    {usage: "len(x)", minArgs: 1, maxArgs: 1, evaluate: evalLen},
	"uniq":   {usage: "uniq(list)", minArgs: 1, maxArgs: 1, evaluate: evalUniq},
	"concat": {usage: "concat(list, list, ...)", minArgs: 1, maxArgs: unbounded, evaluate: evalConcat},
	"join":   {usage: "join(list, separator)", minArgs: 2, maxArgs: 2, evaluate: evalJoin},

	"subject_count": {usage: "subject_count(x)", maxArgs: 1, scope: subjectRows, evaluate: evalSubjectCount},
	"subject_sum":   {usage: "subject_sum(x)", minArgs: 1, maxArgs: 1, scope: subjectRows, evaluate: evalSubjectSum},
	"subject_mean":  {usage: "subject_mean(x)", minArgs: 1, maxArgs: 1, scope: subjectRows, evaluate: evalSubjectMean},
	"subject_min":   {usage: "subject_min(x)", minArgs: 1, maxArgs: 1, scope: subjectRows, evaluate: newSubjectExtremum(-1)},
	"subject_max":   {usage: "subject_max(x)", minArgs: 1, maxArgs: 1, scope: subjectRows, evaluate: newSubjectExtremum(+1)},
	"ever":          {usage: "ever(condition)", minArgs: 1, maxArgs: 1, scope: subjectRows, evaluate: evalEver},

	"visit":          {usage: "visit()", scope: orderedRows, evaluate: evalVisit},
	"elapsed":        {usage: "elapsed()", scope: orderedRows, evaluate: evalElapsed},
	"baseline":       {usage: "baseline(x)", minArgs: 1, maxArgs: 1, scope: orderedRows, selectsArgument: true, evaluate: evalBaseline},
	"last":           {usage: "last(x)", minArgs: 1, maxArgs: 1, scope: orderedRows, looksAhead: true, selectsArgument: true, evaluate: evalLast},
	"first_observed": {usage: "first_observed(x)", minArgs: 1, maxArgs: 1, scope: orderedRows, looksAhead: true, evaluate: evalFirstObserved},
	"last_observed":  {usage: "last_observed(x)", minArgs: 1, maxArgs: 1, scope: orderedRows, looksAhead: true, evaluate: evalLastObserved},
	"carry_forward":  {usage: "carry_forward(x)", minArgs: 1, maxArgs: 1, scope: orderedRows, evaluate: evalCarryForward},
	"lag":            {usage: "lag(x, visits)", minArgs: 1, maxArgs: 2, scope: orderedRows, selectsArgument: true, evaluate: newShift(-1)},
	"lead":           {usage: "lead(x, visits)", minArgs: 1, maxArgs: 2, scope: orderedRows, looksAhead: true, selectsArgument: true, evaluate: newShift(+1)},
}
