package addons

import (
	"ballast.sh/ballast/addons/internal/yamlalias"
	"ballast.sh/ballast/addons/internal/yamldoc"
)

// Loss is a part of a YAML or JSON document that a parser drops without a word, such as the earlier value of a repeated key.
type Loss = yamldoc.Loss

// Document is one top-level value of a YAML or JSON file.
type Document struct {
	// Text starts on Line of the file.
	Text string
	Line int
	// JSON is null for a document that has only comments. It lacks the Losses, so refuse a document that has one and that matters.
	JSON   []byte
	Losses []Loss
}

// ReadDocuments reads a file that someone has saved, as plain manifests and values are read. Its errors give a line, and quote nothing.
func ReadDocuments(file []byte) ([]Document, error) {
	parts, err := yamldoc.SplitFile(file)
	if err != nil {
		return nil, err
	}
	var documents []Document
	for _, part := range parts {
		if err := part.CountAliases(&yamlalias.Counter{}); err != nil {
			return nil, err
		}
		data, losses, err := part.Convert()
		if err != nil {
			return nil, err
		}
		documents = append(documents, Document{Text: part.Text, Line: part.Line, JSON: data, Losses: losses})
	}
	return documents, nil
}

// CheckAliases fails if a YAML document's aliases would add more to it than the limit. Call it before parsing YAML from users.
func CheckAliases(document []byte) error { return yamlalias.Check(document) }
