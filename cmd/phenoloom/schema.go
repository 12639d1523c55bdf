package main

import (
	"github.com/spf13/cobra"

	"github.com/phenoloom/phenoloom/schema"
)

// schemaName is the file that init writes next to a study, and schemaLink is the modeline that refers editors to it.
const (
	schemaName = "phenoloom.schema.json"
	schemaLink = "# yaml-language-server: $schema=./" + schemaName + "\n"
)

func (a *app) newSchemaCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "schema",
		Short: "Print the JSON Schema for completion and help in editors",
		Long: `Schema prints a JSON Schema for studies and pipeline files. Save it next to a study as ` + schemaName + `,
and start the study with this line, as init does:

` + schemaLink,
		Args:              requireArgCount(0, 0),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(*cobra.Command, []string) error {
			text, err := a.buildJSONSchema()
			if err == nil {
				_, err = a.stdout.Write(text)
			}
			return err
		},
	}
}

func (a *app) buildJSONSchema() ([]byte, error) {
	return schema.JSONSchema(a.engine.Stages(), a.engine.Pipelines())
}
