"""An FTP server: ftp.py <folder> <port> <password> <bytes a second, or 0> <mlsd | list> [<certificate> <key>]"""
import sys

from pyftpdlib import handlers
from pyftpdlib.authorizers import DummyAuthorizer
from pyftpdlib.servers import FTPServer

folder, port, password, rate, listing, *tls = sys.argv[1:]

handler = handlers.TLS_FTPHandler if tls else handlers.FTPHandler
if tls:
    handler.certfile, handler.keyfile = tls
    handler.tls_control_required = handler.tls_data_required = True
if int(rate):
    handler.dtp_handler = handlers.ThrottledDTPHandler
    handler.dtp_handler.write_limit = int(rate)
if listing == "list":
    handler.proto_cmds = {name: spec for name, spec in handler.proto_cmds.items() if not name.startswith("MLS")}
handler.auth_failed_timeout = 0.01
handler.authorizer = DummyAuthorizer()
handler.authorizer.add_user("feed", password, folder, perm="elrdfm")
FTPServer(("127.0.0.1", int(port)), handler).serve_forever()
