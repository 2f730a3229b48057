package api

import (
	"cmp"
	"context"
	"encoding/json"

	"github.com/countersign/countersign/internal/assistant/extension"
	"github.com/countersign/countersign/internal/assistant/skill"
	"github.com/countersign/countersign/internal/audit"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/gate/catalog"
)

type extensionImport struct {
	Files  []skill.Upload `json:"files" minItems:"1" doc:"An .amble-extension zip, or the files of a folder."`
	Agent  string         `json:"agent,omitempty" doc:"The code of an agent to add its skills to."`
	DryRun bool           `json:"dryRun,omitempty" doc:"Say what the import would do, and change nothing."`
}

type importedExtension struct {
	ID         string              `json:"id"`
	Name       string              `json:"name"`
	Version    string              `json:"version"`
	Skills     []string            `json:"skills"`
	Replaces   []string            `json:"replaces" doc:"Those of its skills whose codes are in use already."`
	Operations []capabilitySummary `json:"operations"`
}

type extensionImportReport struct {
	Extension *importedExtension `json:"extension,omitempty" doc:"Left out if a dry run finds errors."`
	Problems  []fault.Problem    `json:"problems"`
}

type operationBinding struct {
	Connection string          `json:"connection"`
	Operation  string          `json:"operation,omitempty" doc:"One that the connection has, such as POST /trips."`
	Template   json.RawMessage `json:"template,omitempty" doc:"In its place: a call template for the extension's own input schema."`
}

func (s *Server) extensionRoutes() {
	route(s, operation{pattern: "POST /admin/extension-imports", id: "importExtension", access: admin, maxBody: skill.MaxPackedBytes * 3 / 2,
		summary: "Import an extension's skills, and its operations as pending capabilities"}, s.importExtension)
	route(s, operation{pattern: "PUT /admin/capabilities/{code}/binding", id: "bindOperation", access: admin,
		summary: "Bind an extension's operation to a connection; it then waits for review"}, s.bindOperation)
}

func (s *Server) importExtension(ctx context.Context, x exchange, in *consented[extensionImport]) (extensionImportReport, error) {
	read, problems := extension.ReadUploads(in.Body.Files)
	report := extensionImportReport{Problems: append([]fault.Problem{}, problems...)}
	if !problems.OK() && in.Body.DryRun {
		return report, nil
	} else if !problems.OK() {
		return report, problems.Err()
	}
	imported := &importedExtension{read.ID, read.Name, read.Version, []string{}, []string{}, []capabilitySummary{}}
	declare := func(e *catalog.Editor) error {
		if err := read.Declare(e); err != nil {
			return err
		}
		for _, operation := range read.Operations {
			imported.Operations = append(imported.Operations, s.summarise(e.Capability(operation.Code())))
		}
		return nil
	}
	put := func(e *skill.Editor) (err error) {
		for _, k := range read.Skills {
			if imported.Skills = append(imported.Skills, k.Code); e.Now().Skill(k.Code) != nil {
				imported.Replaces = append(imported.Replaces, k.Code)
			}
			err = cmp.Or(err, e.ImportSkill(k), addToAgent(e, in.Body.Agent, k.Code))
		}
		if err == nil && in.Body.DryRun {
			return errDryRun
		}
		return err
	}
	err := s.configure(ctx, x, func(tx *audit.Tx) error {
		if err := s.Catalog.Edit(ctx, tx, declare); err != nil {
			return err
		}
		return s.editLibraryIn(ctx, tx, in.Consent, put)
	})
	report.Extension = imported
	return report, unlessDryRun(err)
}

func (s *Server) bindOperation(ctx context.Context, x exchange, in *withCode[operationBinding]) (capabilityDetail, error) {
	err := s.editCatalog(ctx, x, func(e *catalog.Editor) (err error) {
		switch c := e.Capability(in.Code); {
		case c == nil || c.Declared.Extension == "":
			return fault.NotFound.New("no extension has an operation with the code %q", in.Code)
		case (in.Body.Operation == "") == (in.Body.Template == nil):
			return fault.Invalid.New("give either an operation or a template")
		case in.Body.Template == nil:
			return e.Name(in.Code, in.Body.Connection, in.Body.Operation)
		default:
			_, err = e.Define(in.Code, in.Body.Connection, catalog.Definition{Title: c.Definition.Title, Template: in.Body.Template, InputSchema: c.Declared.InputSchema})
			return err
		}
	})
	if err != nil {
		return capabilityDetail{}, err
	}
	return s.capabilityDetail(in.Code)
}
