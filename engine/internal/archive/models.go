package archive

import (
	"bytes"
	"path"
	"reflect"

	"github.com/phenoloom/phenoloom/engine/internal/archive/crate"
	"github.com/phenoloom/phenoloom/engine/internal/export"
	"github.com/phenoloom/phenoloom/stages"
)

// addModels adds each exported model that declares itself shareable. If disclosure control rejects
// such a model, its path is listed in c.WithheldModels instead.
func (b *builder) addModels(c *crate.Crate) error {
	for _, m := range export.ListModels(b.Record, b.Store) {
		if !m.Task.Step.Outputs()[m.OutputIndex].Type.Implements(reflect.TypeFor[stages.ShareableModel]()) {
			continue // without loading it, since it may be as large as the cohort
		}
		model, err := m.Task.LoadOutput(b.Store, m.OutputIndex)
		if err != nil {
			return err
		} else if !stages.IsShareable(model) {
			continue
		}
		var content bytes.Buffer
		if err := m.Write(&content); err != nil {
			return err
		}
		if name := b.Mask.MaskName(m.Path); name == m.Path && b.IsShareable(m.Task, content.String()) {
			c.Files = append(c.Files, crate.NewFile(path.Join(crate.ResultsDirectory, name), crate.Model, content.Bytes()))
		} else {
			c.WithheldModels = append(c.WithheldModels, name)
		}
	}
	return nil
}
