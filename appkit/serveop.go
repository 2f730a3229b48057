package appkit

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"

	"github.com/countersign/countersign/appkit/k3wire"
)

// request is a dry-run or an execute that has been read.
type request struct {
	op     *operation
	dryRun bool
	// input is decoded once, so that what was digested is what is checked and run.
	input  map[string]any
	digest string
	// key and version come from the assertion, or from the body of a page's request.
	key, version string
}

func (app *App) readRequest(r *http.Request) (*request, error) {
	op, phase := app.ops[r.PathValue("op")], r.PathValue("phase")
	if op == nil || phase != k3wire.PhaseDryRun && phase != k3wire.PhaseExecute {
		return nil, refuse(http.StatusNotFound, "there is no such op or phase")
	}
	text, err := io.ReadAll(r.Body)
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return nil, refuse(http.StatusRequestEntityTooLarge, "the body is larger than %d bytes", k3wire.MaxRequestBytes)
	}
	var body struct {
		k3wire.Request
		BaseVersion string `json:"baseVersion"`
	}
	if err != nil || json.Unmarshal(text, &body) != nil || !bytes.HasPrefix(body.Input, []byte("{")) {
		return nil, refuse(http.StatusBadRequest, `the body must be JSON with an object as its "input"`)
	}
	read := &request{op: op, dryRun: phase == k3wire.PhaseDryRun, key: body.IdempotencyKey, version: body.BaseVersion}
	decoder := json.NewDecoder(bytes.NewReader(body.Input))
	decoder.UseNumber()
	if err := decoder.Decode(&read.input); err != nil {
		return nil, err
	}
	read.digest, err = k3wire.Digest(body.Input)
	return read, err
}

// serveAssertion answers Countersign.
func (app *App) serveAssertion(r *http.Request) (any, error) {
	request, err := app.readRequest(r)
	if err != nil {
		return nil, err
	}
	token := r.Header.Get(k3wire.AssertionHeader)
	if token == "" {
		return nil, refuse(http.StatusUnauthorized, "%s is missing", k3wire.AssertionHeader)
	}
	claims, err := app.claimsOf(r.Context(), token, k3wire.Assertion)
	if err == nil {
		err = request.allowedBy(claims)
	}
	if err != nil {
		return nil, refuse(http.StatusForbidden, "%v", err)
	}
	request.key, request.version = claims.IdempotencyKey, claims.BaseVersion
	c, err := app.newCall(r, token, claims)
	if err != nil {
		return nil, err
	}
	return app.run(c, request)
}

func (r *request) allowedBy(claims k3wire.Claims) error {
	switch {
	case claims.Op != r.op.Name:
		return errors.New("the assertion is for another op")
	case claims.InputDigest != r.digest:
		return errors.New("the assertion is for another input")
	case r.dryRun != (claims.Via == k3wire.ViaDryRun):
		return errors.New("the assertion is for the other phase")
	case r.dryRun:
		return nil
	case claims.IdempotencyKey == "":
		return errors.New("the assertion has no idempotency key")
	}
	switch claims.Via {
	case k3wire.ViaUserOp:
		return nil
	case k3wire.ViaDraft, k3wire.ViaConfirm, k3wire.ViaPolicy, k3wire.ViaDirect:
		if r.op.NotForAssistant {
			return errors.New("the op is not for the assistant")
		}
		return nil
	default:
		return errors.New("the assertion's via is not known")
	}
}

// serveOwnPage answers the buttons of the app's pages, with the same commands.
func (app *App) serveOwnPage(r *http.Request) (any, error) {
	c, err := app.signedIn(r)
	if err != nil {
		return nil, err
	}
	request, err := app.readRequest(r)
	switch {
	case err != nil:
		return nil, err
	case !request.dryRun && request.op.Verify:
		return nil, Forbidden(c.Say("这个操作需要重新验证身份，请在 Countersign 中进行。", "This needs you to prove who you are, so do it in Countersign."))
	case !request.dryRun && (request.key == "" || len(request.key) > maxKeyBytes || !storable(request.key)):
		return nil, refuse(http.StatusBadRequest, "an execute needs an idempotencyKey of at most %d bytes", maxKeyBytes)
	}
	return app.run(c, request)
}
