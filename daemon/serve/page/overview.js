// A report has its overview in this file. With none here, the page asks its server.
