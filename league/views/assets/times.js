// Times on the site's pages, in the reader's own time zone.
