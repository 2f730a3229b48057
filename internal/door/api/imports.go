package api

import (
	"context"
	"net/url"

	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/gate/catalog"
	"github.com/countersign/countersign/internal/system/openapi"
	"github.com/countersign/countersign/internal/system/outbound"
)

type importRequest struct {
	Document     string   `json:"document,omitempty" doc:"Swagger 2.0 or OpenAPI 3, as JSON or YAML. Give this or url."`
	URL          string   `json:"url,omitempty" doc:"Where to fetch the document, without credentials."`
	Module       string   `json:"module,omitempty" doc:"In place of both: a module, such as bpm, that a RuoYi server is asked to describe."`
	Tags         []string `json:"tags,omitempty" maxItems:"1000" doc:"Only operations with one of these tags."`
	PathPrefixes []string `json:"pathPrefixes,omitempty" maxItems:"1000" doc:"Only operations under one of these paths."`
	Partial      bool     `json:"partial,omitempty" doc:"The connection has other documents too, so an operation that this one lacks is not gone."`
	DryRun       bool     `json:"dryRun,omitempty" doc:"Say what the import would do, and change nothing."`
}

type importReport struct {
	catalog.Imported
	Title    string            `json:"title"`
	BaseURL  string            `json:"baseUrl" doc:"Where the document says that the API is: an address, only a path, or nothing."`
	Tags     []openapi.Tag     `json:"tags" doc:"Those of the whole document, whatever was chosen."`
	Skipped  []openapi.Skipped `json:"skipped"`
	Problems []fault.Problem   `json:"problems" doc:"Warnings. A document that cannot be read is refused."`
}

func (s *Server) importRoutes() {
	// A document grows when it is quoted as a JSON string.
	route(s, operation{pattern: "POST /admin/connections/{code}/import", id: "importOperations", access: admin, maxBody: 2 * openapi.MaxBytes,
		summary: "Import an API description; its operations wait for review"}, s.importOperations)
}

func (s *Server) importOperations(ctx context.Context, x exchange, in *withCode[importRequest]) (importReport, error) {
	connection := s.Catalog.Now().Connection(in.Code)
	if connection == nil {
		return importReport{}, fault.NotFound.New("there is no connection %q", in.Code)
	}
	document, err := s.readImport(ctx, connection, in.Body)
	if err != nil {
		return importReport{}, err
	}
	report := importReport{Title: document.Title, BaseURL: document.BaseURL, Tags: append([]openapi.Tag{}, document.Tags...),
		Skipped: append([]openapi.Skipped{}, document.Skipped...), Problems: append([]fault.Problem{}, document.Problems...)}
	err = s.editCatalog(ctx, x, func(e *catalog.Editor) error {
		if report.Imported, err = e.Import(in.Code, document.Offered()); err != nil {
			return err
		}
		if !in.Body.Partial {
			report.Gone = e.Retire(in.Code, document.Has)
		}
		if in.Body.DryRun {
			return errDryRun
		}
		return nil
	})
	return report, unlessDryRun(err)
}

func (s *Server) readImport(ctx context.Context, connection *catalog.Connection, in importRequest) (*openapi.Document, error) {
	if in.Module != "" {
		if in.Document+in.URL != "" || len(in.Tags)+len(in.PathPrefixes) > 0 {
			return nil, fault.Invalid.New("a module is imported whole, and takes no document, url, tags or pathPrefixes")
		}
		return s.Gate.DescribeModule(ctx, connection.Code, in.Module)
	}
	filter := openapi.Filter{Tags: in.Tags, PathPrefixes: in.PathPrefixes}
	if (in.Document == "") == (in.URL == "") {
		return nil, fault.Invalid.New("give either the document or its url")
	}
	if in.URL == "" {
		document := connection.Read("document", []byte(in.Document), filter)
		return document, document.Problems.Err()
	}
	source, err := outbound.ParseURL(in.URL)
	if err != nil {
		return nil, err
	}
	data, err := connection.Download(ctx, in.URL, openapi.MaxBytes)
	if err != nil {
		return nil, err
	}
	document := connection.Read("document", data, filter)
	// A document that names no host describes the one that serves it.
	if base, err := url.Parse(document.BaseURL); err == nil && base.Host == "" {
		document.BaseURL = source.Scheme + "://" + source.Host + document.BaseURL
	}
	return document, document.Problems.Err()
}
