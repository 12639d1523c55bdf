package stages

import (
	"github.com/phenoloom/phenoloom/stages/data"
)

// WorkingSetFactor is the assumed ratio of a stage's peak memory to the size of the tables that it holds in memory.
const WorkingSetFactor = 3

// RequireMemory returns an error, with the advice, if size bytes exceed the memory budget.
func (e *Env) RequireMemory(size int64, advice string) error {
	if e.CheckMemory == nil {
		return nil
	}
	return e.CheckMemory(size, advice)
}

// Load returns t with its lazy columns in memory, or an error if the memory budget is too small to work on them.
func (e *Env) Load(t *data.Table) (*data.Table, error) {
	if err := e.RequireMemory(WorkingSetFactor*t.LazyBytes(), "filter the rows first, or use fewer columns"); err != nil {
		return nil, err
	}
	return t.Load(e.Workers)
}
