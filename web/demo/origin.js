// Puts this site's real address into the command that the page suggests.
document.getElementById("origin")?.replaceChildren(location.origin);
