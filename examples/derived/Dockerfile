# docker build -t my-quill examples/derived
# ./quill-sandbox --image my-quill "question"
ARG BASE=quill-sandbox
FROM ${BASE}

# Under plain `docker run` the team can read /usr, but not every other folder.
COPY packages /usr/local/lib/my-quill
# A .pth file puts the folder last on the path, so that nothing replaces one of Quill's pinned packages.
COPY my-quill.pth /opt/smolagents/lib/python3.13/site-packages/
ENV QUILL_TEAM=my_team:build
