"""Where a shared farm may connect to on behalf of a job, a sitemap or a callback."""
