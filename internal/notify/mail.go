package notify

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/wneessen/go-mail"
	"github.com/wneessen/go-mail/smtp"

	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/system/outbound"
)

// Mail is an SMTP server.
type Mail struct {
	URL         string `json:"url" doc:"smtps://host for TLS (port 465), or smtp://host for STARTTLS (port 587)."`
	From        string `json:"from"`
	Username    string `json:"username,omitempty"`
	CA          string `json:"ca,omitempty" doc:"PEM certificates to trust beside the machine's own."`
	Unencrypted bool   `json:"unencrypted,omitempty" doc:"Does without STARTTLS, for a relay that takes no password."`
}

func (m *Mail) client(password string) (*mail.Client, error) {
	address, err := url.Parse(strings.TrimSpace(m.URL))
	if err != nil || address.Hostname() == "" || address.User != nil || address.Scheme != "smtp" && address.Scheme != "smtps" {
		return nil, fault.Invalid.New("a mail server's address starts with smtp:// or smtps://, names a host, and holds no password")
	}
	if err := mail.NewMsg().From(m.From); err != nil {
		return nil, fault.Invalid.New("the sender %.100q is no e-mail address", m.From)
	}
	transport, err := outbound.Network{}.Via(outbound.Route{CA: m.CA})
	if err != nil {
		return nil, fault.Invalid.New("%v", err)
	}
	trust := cmp.Or(transport.TLSClientConfig, &tls.Config{MinVersion: tls.VersionTLS12})
	trust.ServerName = address.Hostname()
	port, dial, options := "587", transport.DialContext, []mail.Option{mail.WithTimeout(sendTimeout), mail.WithTLSConfig(trust)}
	switch {
	case address.Scheme == "smtps":
		port, options = "465", append(options, mail.WithSSL())
		dial = func(ctx context.Context, network, hostPort string) (net.Conn, error) {
			socket, err := transport.DialContext(ctx, network, hostPort)
			return tls.Client(socket, trust), err
		}
	case m.Unencrypted && m.Username != "":
		return nil, fault.Invalid.New("a password is not sent without TLS; leave out the user name, or unencrypted")
	case m.Unencrypted:
		options = append(options, mail.WithTLSPolicy(mail.NoTLS))
	}
	if m.Username != "" {
		options = append(options, mail.WithSMTPAuthCustom(&passwordAuth{username: m.Username, password: password}))
	}
	number, _ := strconv.Atoi(cmp.Or(address.Port(), port)) // Parse has checked the digits, and WithPort checks the range
	client, err := mail.NewClient(address.Hostname(), append(options, mail.WithPort(number), mail.WithDialContextFunc(untilDeadline(dial)))...)
	if err != nil {
		return nil, fault.Invalid.New("%v", err)
	}
	return client, nil
}

// passwordAuth is PLAIN, or LOGIN where only that is offered, as by Exchange. The library's
// own choice takes a TLS connection that it did not dial for an unencrypted one.
type passwordAuth struct {
	smtp.Auth
	username, password string
}

func (a *passwordAuth) Start(server *smtp.ServerInfo) (string, []byte, error) {
	if a.Auth = smtp.LoginAuth(a.username, a.password, server.Name, false); slices.Contains(server.Auth, "PLAIN") {
		a.Auth = smtp.PlainAuth("", a.username, a.password, server.Name, false)
	}
	return a.Auth.Start(server)
}

// untilDeadline keeps a server that never greets, as one that expects TLS does not, from holding the line for ever.
func untilDeadline(dial mail.DialContextFunc) mail.DialContextFunc {
	return func(ctx context.Context, network, hostPort string) (net.Conn, error) {
		conn, err := dial(ctx, network, hostPort)
		if err != nil {
			return nil, err
		}
		deadline, _ := ctx.Deadline()
		return conn, conn.SetDeadline(deadline)
	}
}

type mailLine struct {
	client *mail.Client
	from   string
}

func (m *Mail) open(ctx context.Context, password string) (line, error) {
	client, err := m.client(password)
	if err != nil {
		return nil, err
	}
	return mailLine{client, m.From}, client.DialWithContext(ctx)
}

func (l mailLine) close() { _ = l.client.Close() } // what was sent has been acknowledged

// send writes in both languages, since only a member's browser knows theirs.
func (l mailLine) send(_ context.Context, d digest) error {
	subject, text := "Countersign：有事项等你处理 / Items wait for you", ""
	if d.test {
		subject, text = "Countersign：测试邮件 / Test message", "这是一封测试邮件。\nThis is a test.\n\n"
	}
	if d.waiting > 0 {
		text += fmt.Sprintf("待你确认：%d\nWaiting for you: %[1]d\n\n", d.waiting)
	}
	if d.unknown > 0 {
		text += fmt.Sprintf("结果未知，需要核实：%d\nOutcome unknown, to be checked: %[1]d\n\n", d.unknown)
	}
	message := mail.NewMsg(mail.WithNoDefaultUserAgent())
	message.Subject(subject)
	message.SetGenHeader("Auto-Submitted", "auto-generated")
	message.SetBodyString(mail.TypeTextPlain, text+d.url+"\n\n可在“我的账户”中关闭这类邮件。\nYou can turn these messages off under My account.\n")
	if err := cmp.Or(message.From(l.from), message.To(d.member.Email)); err != nil {
		return err
	}
	return l.client.Send(message)
}
